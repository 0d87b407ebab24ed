"""Running cxas-scrapi's tool tests, each of which calls one real tool."""
