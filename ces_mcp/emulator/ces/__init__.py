"""CX Agent Studio's methods."""

from ces_mcp.emulator.ces import (
    catalog,
    definitions,
    drafts,
    execution,
    exports,
    imports,
    results,
    runs,
    schedules,
)

ROUTES = [
    route
    for module in (catalog, definitions, drafts, execution, exports, imports, results, runs, schedules)
    for route in module.ROUTES
]
