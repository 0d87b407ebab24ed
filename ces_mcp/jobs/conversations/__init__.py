"""The recorded conversations that went badly, and a test drafted from one."""
