"""The recorded conversations that went badly, one as a person reads it, and a test drafted from one."""
