"""The version, which any layer may need."""

__version__ = "0.1.0"
