import json

import pytest

from ces_mcp.domain import directives
from ces_mcp.tools.evaluations.messages import EXAMPLES
from tests.support.clients import connect
from tests.support.samples import APP, EVALUATION, answering, as_written, golden, writes


def with_step(step):
    return {"displayName": "New", "golden": {"turns": [{"steps": [{"userInput": {"text": "Hi"}}, step]}]}}


async def test_the_whole_loop(emulator):
    async with connect(emulator) as tools:
        name = (await tools.call("create_evaluation", evaluation=golden(), evaluationId="jacket"))["name"]
        for version, verdict in (("v1", "PASS"), ("v2", "FAIL")):
            operation = await tools.call("run_evaluation", evaluations=["jacket"], appVersion=version)
            ended = await tools.call("wait_for_evaluation_run", name=operation["name"])
            assert (ended["complete"], ended["state"]) == (True, "COMPLETED")
            [result] = (await tools.call("get_evaluation_run", name=ended["name"]))["evaluationResults"]
            assert (await tools.call("get_evaluation_result", name=result))["evaluationStatus"] == verdict

        read = await tools.call("get_evaluation", name=name)
        edited = await tools.call(
            "update_evaluation", evaluation=read | {"description": "Sizes are letters."}
        )
        assert (edited["description"], edited["golden"]) == ("Sizes are letters.", read["golden"])

        dataset = {"displayName": "Sizes", "evaluations": ["Jacket in medium"]}
        dataset = await tools.call("create_evaluation_dataset", evaluationDataset=dataset)
        assert dataset["evaluations"] == [name]

        when = {"frequency": "DAILY", "startTime": "2099-01-01T02:00:00Z"}
        schedule = {
            "displayName": "Daily",
            "active": True,
            "request": {"evaluationDataset": "Sizes"},
            "schedulingConfig": when,
        }
        schedule = await tools.call("create_scheduled_evaluation_run", scheduledEvaluationRun=schedule)
        assert schedule["request"] == {"app": APP, "evaluationDataset": dataset["name"]}

        exported = await tools.call("export_evaluations", names=[name])
        assert "Sizes are letters." in json.dumps(exported["files"])

        assert "force: true" in await tools.error("delete_evaluation", name=name)
        assert await tools.call("delete_evaluation", name=name, force=True) == {}
        assert "NOT_FOUND" in await tools.error("get_evaluation", name=name)


@pytest.mark.parametrize(
    ("evaluation", "said"),
    [
        (
            with_step({"expectation": {"toolCal": {}}}),
            "steps[1].expectation.toolCal: unknown field. Did you mean 'toolCall'?",
        ),
        (
            with_step({"userInput": {"text": "a", "dtmf": "1"}}),
            "steps[1].userInput: give only one of text and dtmf.",
        ),
        (
            with_step({"userInput": {"image": {"mimeType": "image/png", "data": "n*t"}}}),
            "image.data: expected base64",
        ),
        (
            with_step({"expectation": {"comparisonType": "FUZZY"}}),
            "comparisonType: 'FUZZY' is not one of EQUALS",
        ),
        (with_step({"expectation": {"agentTransfer": {}}}), "agentTransfer.targetAgent: required."),
        (with_step(None), "evaluation.golden.turns[0].steps[1]: expected an object"),
        (golden(tool="chek_stock"), "steps[1].expectation.toolCall.tool: No tool in"),
        ({"golden": golden()["golden"]}, "evaluation.displayName: required."),
        ({"displayName": "New"}, "give golden or scenario"),
        (golden() | {"scenario": {"task": "Buy"}}, "give only one of golden and scenario"),
        (
            {"displayName": "Long", "golden": {"turns": golden()["golden"]["turns"] * 101}},
            "at most 100 turns",
        ),
        (
            {
                "displayName": "New",
                "scenario": {"task": "Buy", "evaluationExpectations": [{"displayName": "Inline"}]},
            },
            "scenario.evaluationExpectations[0]: expected text",
        ),
    ],
)
async def test_a_bad_body_is_refused_with_its_path(emulator, evaluation, said):
    async with connect(emulator) as tools:
        assert said in await tools.error("create_evaluation", evaluation=evaluation)
    assert writes(emulator) == []


async def test_an_exported_definition_gets_full_names_and_keeps_its_id(emulator):
    exported = {
        "name": "from-an-export",
        "displayName": "Exported",
        "evaluationDatasets": ["Smoke"],
        "scenario": {
            "task": "Ask for stock.",
            "evaluationExpectations": ["No internal names"],
            "scenarioExpectations": [
                {"toolExpectation": {"expectedToolCall": {"tool": tool}}}
                for tool in ("check_stock", "end_session")
            ],
        },
    }
    async with connect(emulator) as tools:
        created = await tools.call("create_evaluation", evaluation=exported)
        routed = await tools.call(
            "create_evaluation", evaluation=with_step({"agentTransfer": {"targetAgent": "Shop assistant"}})
        )
    assert created["name"] == f"{APP}/evaluations/from-an-export"
    assert created["scenario"]["evaluationExpectations"] == [
        f"{APP}/evaluationExpectations/no-internal-names"
    ]
    assert [
        e["toolExpectation"]["expectedToolCall"]["tool"] for e in created["scenario"]["scenarioExpectations"]
    ] == [
        f"{APP}/tools/check-stock",
        f"{APP}/tools/end_session",
    ]
    assert "invalid" not in created
    assert "update_evaluation_dataset" in created["_warnings"][0]
    assert (
        routed["golden"]["turns"][0]["steps"][1]["agentTransfer"]["targetAgent"]
        == f"{APP}/agents/shop-assistant"
    )


async def test_a_toolsets_tool_can_go_by_its_bare_name(emulator):
    async with connect(emulator) as tools:
        stored = await tools.call("get_evaluation", name="loyalty-points")
        created = await tools.call("create_evaluation", evaluation=golden(tool="get_loyalty_points"))
    expected, got = (
        e["golden"]["turns"][0]["steps"][1]["expectation"]["toolCall"] for e in (stored, created)
    )
    assert got == expected | {"args": {"size": "M"}}


@pytest.mark.parametrize("example", EXAMPLES["Evaluation"], ids=["golden", "scenario"])
async def test_the_examples_that_models_are_shown_can_be_created(emulator, example):
    async with connect(emulator) as tools:
        described = await tools.call("describe_schema", message="Evaluation", forWriting=True)
        assert example in described["examples"]
        assert "etag" not in described["types"]["Evaluation"]
        assert described["types"]["EvaluationGolden"]["turns"] == "[EvaluationGoldenTurn] (required)"
        assert not (await tools.call("create_evaluation", evaluation=example)).get("invalid")


async def test_a_generated_draft_can_be_saved_as_it_comes(emulator):
    async with connect(emulator) as tools:
        [conversation] = (await tools.call("list_conversations", source="LIVE", pageSize=1))["conversations"]
        started = await tools.call("generate_evaluation_from_conversation", conversation=conversation["name"])
        draft = (await tools.call("get_operation", name=started["name"]))["response"]
        created = await tools.call("create_evaluation", evaluation=draft)
    assert as_written(created["golden"]) == as_written(draft["golden"])


@pytest.mark.parametrize(
    ("resource", "plural"),
    [
        ("evaluation", "evaluations"),
        ("evaluation_dataset", "evaluationDatasets"),
        ("evaluation_expectation", "evaluationExpectations"),
        ("scheduled_evaluation_run", "scheduledEvaluationRuns"),
    ],
)
async def test_whatever_was_read_can_be_sent_back(emulator, resource, plural):
    async with connect(emulator, max_result_chars=0) as tools:
        for read in (await tools.call(f"list_{resource}s"))[plural]:
            sent_back = await tools.call(f"update_{resource}", **{resource: read})
            stamps = dict.fromkeys(("etag", "updateTime", "lastUpdatedBy"))
            assert sent_back | stamps == read | stamps
            assert writes(emulator)[-1].json()["etag"] == read["etag"]


async def test_fields_from_a_newer_api_go_back_but_a_slip_does_not():
    stored = {
        "name": EVALUATION,
        "golden": {"turns": [{"steps": [{"expectation": {"comparisonType": "REGEX"}}], "mood": 1}]},
    }
    seen = []
    async with connect(answering(stored, seen=seen)) as tools:
        await tools.call("update_evaluation", evaluation=stored)
        assert json.loads(seen[-1].content)["golden"] == stored["golden"]
        assert "Did you mean 'tags'?" in await tools.error(
            "update_evaluation", evaluation=stored | {"tagz": ["a"]}
        )
    assert [request.method for request in seen] == ["GET", "GET", "PATCH", "GET"]


async def test_an_update_without_a_mask_wipes_nothing(emulator):
    async with connect(emulator) as tools:
        before = await tools.call("get_evaluation", name="find-a-gift")
        after = await tools.call(
            "update_evaluation", evaluation={"name": "find-a-gift", "scenario": {"maxTurns": 3}}
        )
    assert writes(emulator)[0].query["updateMask"] == "scenario"
    assert (after["scenario"], after["tags"]) == (before["scenario"] | {"maxTurns": 3}, before["tags"])


async def test_a_mask_can_clear_a_field_and_is_checked(emulator):
    async with connect(emulator) as tools:
        only_name = {"name": EVALUATION}
        assert "nothing to update" in await tools.error("update_evaluation", evaluation=only_name)
        assert "'tags'?" in await tools.error("update_evaluation", evaluation=only_name, updateMask="tag")
        assert "set by Google" in await tools.error(
            "update_evaluation", evaluation=only_name, updateMask="create_time"
        )
        assert "evaluation.name: required" in await tools.error("update_evaluation", evaluation={"tags": []})
        assert "tags" not in await tools.call("update_evaluation", evaluation=only_name, updateMask="tags")


async def test_a_stale_etag_says_to_read_again(emulator):
    async with connect(emulator) as tools:
        read = await tools.call("get_evaluation", name=EVALUATION)
        await tools.call("update_evaluation", evaluation=read | {"description": "First"})
        assert "Read it again" in await tools.error(
            "update_evaluation", evaluation=read | {"description": "Second"}
        )
    assert emulator.get(EVALUATION)["description"] == "First"


async def test_merged_turns_and_501_are_told_and_nothing_is_deleted(emulator):
    fewer_turns = {"name": EVALUATION, "golden": golden()["golden"]}
    async with connect(emulator) as tools:
        emulator.quirks.update_merges_turns = True
        assert (
            "merged the turns"
            in (await tools.call("update_evaluation", evaluation=fewer_turns))["_warnings"][0]
        )
        emulator.quirks.update_merges_turns = False
        assert "_warnings" not in await tools.call("update_evaluation", evaluation=fewer_turns)
        emulator.quirks.update_unimplemented = True
        assert "Nothing was changed, deleted or recreated" in await tools.error(
            "update_evaluation", evaluation=fewer_turns
        )
    assert {request.method for request in writes(emulator)} == {"PATCH"}


async def test_a_body_that_was_shrunk_is_refused_however_it_was_read(emulator):
    emulator.put(golden() | {"name": f"{APP}/evaluations/a-long-one", "description": "word " * 10_000})
    async with connect(emulator) as tools:
        read = await tools.call("get_evaluation", name="a-long-one")
        [listed] = (await tools.call("list_evaluations", orderBy="name"))["evaluations"]
        unmarked = {key: value for key, value in read.items() if key != "_omitted"}
        for body in (read, listed, unmarked):
            assert "would lose data" in await tools.error("update_evaluation", evaluation=body)
    assert writes(emulator) == []


@pytest.mark.parametrize(
    ("resource", "field", "value"),
    [
        ("evaluation_dataset", "evaluations", [f"{APP}/evaluations/{'e' * 40}{i}" for i in range(400)]),
        ("evaluation", "golden", with_step({"userInput": {"audio": "A" * 40_000}})["golden"]),
        ("evaluation", "golden", {"turns": [{"steps": [{"userInput": {"text": "Hi"}}] * 30}] * 100}),
        (
            "evaluation",
            "golden",
            {"turns": [golden()["golden"]["turns"][0] | {"rootSpan": {"name": "x" * 40_000}}]},
        ),
    ],
    ids=["members", "audio", "steps", "spans"],
)
async def test_a_piece_copied_from_a_shortened_reply_is_refused_too(resource, field, value):
    name, seen = EVALUATION if resource == "evaluation" else f"{APP}/evaluationDatasets/d", []
    async with connect(answering({"name": name, field: value}, seen=seen)) as tools:
        read = await tools.call(f"get_{resource}", name=name)
        assert "would lose data" in await tools.error(
            f"update_{resource}", **{resource: {"name": name, field: read[field]}}
        )
    assert len(seen) == 1


async def test_a_definition_is_still_editable_when_only_its_last_result_was_shortened(emulator):
    async with connect(emulator, max_result_chars=4000) as tools:
        read = await tools.call("get_evaluation", name=EVALUATION)
        assert "only the fields" in await tools.error("update_evaluation", evaluation=read)
        del read["_omitted"]
        assert (await tools.call("update_evaluation", evaluation=read))["golden"] == read["golden"]


async def test_a_schedule_can_change_from_a_dataset_to_evaluations(emulator):
    change = {"name": "nightly", "request": json.dumps({"evaluations": ["Stock check"]})}
    async with connect(emulator) as tools:
        changed = await tools.call("update_scheduled_evaluation_run", scheduledEvaluationRun=change)
    assert changed["request"] == {"app": APP, "evaluations": [EVALUATION]}


async def test_an_update_says_that_it_cannot_join_a_dataset(emulator):
    change = {"name": "warranty", "tags": ["a"], "evaluationDatasets": ["smoke"]}
    async with connect(emulator) as tools:
        assert (
            "update_evaluation_dataset"
            in (await tools.call("update_evaluation", evaluation=change))["_warnings"][0]
        )


async def test_the_directives_that_models_are_taught_are_those_that_draw_no_warning(emulator):
    async with connect(emulator) as tools:
        taught = (await tools.call("describe_schema", message="Evaluation"))["argumentDirectives"]
        assert "argumentDirectives" not in await tools.call("describe_schema", message="EvaluationDataset")
        every = [{"$matchType": kind, "$matchValue": "A"} for kind in taught["$matchType"]]
        call = {
            "toolCall": {"tool": "lookup_order", "args": {"order_id": [*taught["example"].values(), *every]}}
        }
        created = await tools.call("create_evaluation", evaluation=with_step({"expectation": call}))
    assert (tuple(taught["$matchType"]), "_warnings" in created) == (directives.TYPES, False)


async def test_a_scenario_with_milestones_needs_no_task(emulator):
    scenario = {"milestones": [{"goal": "Ask for the hours", "successCriteria": "The hours are given"}]}
    async with connect(emulator) as tools:
        created = await tools.call(
            "create_evaluation", evaluation={"displayName": "New", "scenario": scenario}
        )
        change = {"name": "New", "scenario": {"maxTurns": 4}}
        updated = await tools.call("update_evaluation", evaluation=change)
    assert (created["scenario"], updated["scenario"]) == (scenario, scenario | {"maxTurns": 4})
