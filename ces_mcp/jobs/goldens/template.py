"""A file to start from: every column and action type, with the names of the sample app."""

from ces_mcp.jobs.goldens.format import Golden, Step

_ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def _step(action: str, **cells: object) -> Step:
    return Step(action, cells)


def _says(agent: str, text: str) -> Step:
    return _step("EXPECTATION_TEXT", response_agent=agent, text_content=text)


EXAMPLES = (
    Golden(
        "Example: where is my order",
        {
            "evaluation_id": "example-order",
            "description": "The agent asks for the number, then looks the order up.",
            "tags": ["example", "orders"],
            "evaluation_groups": ["Smoke tests"],
        },
        [
            [
                _step("INPUT_UPDATED_VARIABLES", updated_variables_json={"channel": "web"}),
                _step("INPUT_TEXT", text_content="Hello, where is my order?"),
                _says("Shop assistant", "What is your order number?"),
            ],
            [
                _step("INPUT_TEXT", text_content="It is A-1001"),
                _step(
                    "EXPECTATION_TOOL_CALL",
                    tool_name="lookup_order",
                    tool_call_args_json={"order_id": "A-1001"},
                    expectation_note="Uses the number that was given",
                ),
                _step(
                    "INPUT_TOOL_RESPONSE",
                    tool_name="lookup_order",
                    tool_response_json={"status": "shipped", "days_to_delivery": 2},
                ),
                _step("EXPECTATION_TOOL_RESPONSE", tool_name="lookup_order"),
                _says("Shop assistant", "Order A-1001 has been shipped and should arrive in 2 days."),
            ],
        ],
    ),
    Golden(
        "Example: refund with a photo",
        {"tags": ["example"]},
        [
            [
                _step("INPUT_IMAGE", image_mime_type="image/png", image_content=_ONE_PIXEL),
                _step("INPUT_TEXT", text_content="I would like a refund"),
                _step("EXPECTATION_AGENT_TRANSFER", agent_transfer_target="Returns agent"),
                _says("Returns agent", "What is your order number?"),
            ]
        ],
    ),
)
