"""The evaluation methods of both APIs that daily work seldom needs."""

from ces_mcp.tools.admin import exports, imports, operations, resources

TOOLS = (*resources.OF_AN_APP, *exports.TOOLS, *imports.TOOLS, *operations.TOOLS, *resources.OF_SEARCH)
