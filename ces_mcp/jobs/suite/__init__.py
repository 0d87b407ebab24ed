"""Keep evaluations as files in git.

DIR holds Google's export layout, cxas-scrapi's golden YAML, or a mix.
"""
