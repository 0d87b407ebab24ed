"""A local stand-in for Google's two REST APIs, with a sample app. It is not Google, and says so."""

from ces_mcp.emulator.faults import Fault
from ces_mcp.emulator.service import Emulator
from ces_mcp.emulator.shop.changes import PLANTED_FAULTS
from ces_mcp.emulator.shop.parts import SAMPLE_TOOL_TESTS
from ces_mcp.emulator.state import SAMPLE_APP

__all__ = ["PLANTED_FAULTS", "SAMPLE_APP", "SAMPLE_TOOL_TESTS", "Emulator", "Fault"]
