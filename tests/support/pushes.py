"""A small app with a history: runs, edits in the console, and pushes that overwrite it."""

from copy import deepcopy
from itertools import count

from ces_mcp.emulator import Emulator
from tests.support.captured import called, one_turn, replied
from tests.support.results import plant_run
from tests.support.samples import APP

PRICE, PHONE = "Kayaks cost 30 euros an hour.", "For prices, tell people to phone the harbour office."
RULES = [f"{n}. Rule {n} is about subject number {n}." for n in range(1, 41)]
INSTRUCTION = "\n".join(["# Hire", *RULES[:20], PRICE, *RULES[20:]]) + "\n"
PRICE_LINE = 22
CODE = '''def book(boat: str) -> dict:
    """Books a boat."""
    if not boat:
        return {"booked": False}
    return requests.post("https://boats.example.com/v1/book", json={"boat": boat}).json()
'''
GREET = 'def before_model_callback(context, request):\n    return say("Welcome to the harbour")\n'
CLOSED = (
    'def before_model_callback(context, request):\n    if is_night():\n        return say("We are closed")\n'
)
PASSED = one_turn(replied(PRICE, PRICE), status="PASS")
FAILED = one_turn(replied(PRICE, "Please phone the harbour office."), score=1)
_COLLECTIONS = ("agents", "tools", "toolsets", "guardrails")


def time_of(day, hour=9, second=0):
    return f"2026-09-{day}T{hour:02}:{second // 60:02}:{second % 60:02}Z"


class Harbour:
    """Runs start at 02:00, so an edit on a day lies between that day's run and the next."""

    def __init__(self):
        self.emulator = Emulator(sample=False, run_seconds=0)
        self._store, self._numbers = self.emulator.state.store, count(1)
        for kind in (*_COLLECTIONS, "versions", "changelogs"):
            self._discard(kind)
        callbacks = [
            {"description": "Night", "pythonCode": CLOSED},
            {"description": "Greeting", "pythonCode": GREET},
        ]
        desk = {"instruction": INSTRUCTION, "tools": [f"{APP}/tools/book"], "beforeModelCallbacks": callbacks}
        self._put({"name": f"{APP}/agents/desk", "displayName": "Front desk"} | desk, time_of(10))
        tool = {"pythonFunction": {"name": "book", "pythonCode": CODE, "description": "Books a boat."}}
        self._put({"name": f"{APP}/tools/book", "displayName": "book"} | tool, time_of(10))
        self._put({"name": APP, "displayName": "Harbour", "rootAgent": f"{APP}/agents/desk"}, time_of(10))

    def resource(self, label):
        return next(each for each in self._resources() if each["displayName"] == label)

    def create(self, path, day=19, **fields):
        time = time_of(day)
        self.log(None, self._put({"name": f"{APP}/{path}"} | fields, time), time, "editor@example.com")

    def edit(self, label, day=20, hour=9, second=0, author="editor@example.com", **fields):
        """Returns the id of its entry."""
        old, time = self.resource(label), time_of(day, hour, second)
        return self.log(old, self._put(old | fields, time), time, author)

    def rewrite(self, old, new, **when):
        instruction = self.resource("Front desk")["instruction"]
        assert old in instruction
        return self.edit("Front desk", instruction=instruction.replace(old, new), **when)

    def recode(self, old, new, **when):
        function = self.resource("book")["pythonFunction"]
        assert old in function["pythonCode"]
        return self.edit(
            "book", pythonFunction=function | {"pythonCode": function["pythonCode"].replace(old, new)}, **when
        )

    def save(self, id_, day=20, hour=8, display_name=""):
        app, *parts = self._resources()
        contents = {kind: [each for each in parts if f"/{kind}/" in each["name"]] for kind in _COLLECTIONS}
        about = {
            "displayName": display_name or id_,
            "createTime": time_of(day, hour),
            "creator": "saver@example.com",
        }
        self.emulator.put({"name": f"{APP}/versions/{id_}", "snapshot": {"app": app, **contents}} | about)

    def overwrite(self, changes, day=20, *, logged=True):
        """Gives every resource a new id and deletes the runs. `changes` has new fields by display name."""
        self.save(f"auto-{day}", day, 9, "Auto-created before import")
        app, *parts = deepcopy(self._resources())
        for kind in (*_COLLECTIONS, "evaluationRuns"):
            self._discard(kind)
        for old in parts:
            new = _with_new_ids(old | changes.get(old["displayName"], {}), day)
            new = self._put(
                {key: value for key, value in new.items() if key != "createTime"}, time_of(day, 10)
            )
            for sides in ((old, None), (None, new)) if logged else ():
                self.log(*sides, time_of(day, 10), "pipeline@example.com")
        self._put(_with_new_ids(app, day), time_of(day, 10))

    def run(self, day, result=None, **results):
        """`results` are by evaluation. `result` is that of the evaluation `price`."""
        results = results or {"price": result}
        for id_ in results:
            self.emulator.put(
                {"name": f"{APP}/evaluations/{id_}", "displayName": id_, "updateTime": time_of(10)}
            )
        plant_run(self.emulator, f"r{day}", list(results.items()), day)

    def booking(self, id_, response=None, span_error="", passed=False, tool="book", wanted=None):
        """A result whose tool's response shows only in its conversation."""
        name, call = (
            f"{APP}/conversations/{id_}",
            {"tool": f"{APP}/tools/{tool}", "displayName": tool, "id": "1"},
        )
        said = "Your boat is booked." if passed else "Sorry, please phone the harbour office."
        chunks = [
            {"toolCall": call | {"args": {"boat": "kayak"}}},
            {"toolResponse": call | {"response": response or {}}},
        ]
        span = {"name": "Tool", "attributes": {"name": tool} | ({"error": span_error} if span_error else {})}
        messages = [
            {"role": "user", "chunks": [{"text": "Book it"}]},
            {"role": "Front desk", "chunks": [*chunks, {"text": said}]},
        ]
        self.emulator.put(
            {"name": name, "turns": [{"messages": messages, "rootSpan": {"childSpans": [span]}}]}
        )
        checks = (
            called(wanted or {"boat": "kayak"}, {"boat": "kayak"}, "FAIL" if wanted else "PASS", tool),
            replied("Your boat is booked.", said),
        )
        result = one_turn(*checks, status="PASS") if passed else one_turn(*checks, score=1)
        result["goldenResult"]["turnReplayResults"][0]["conversation"] = name
        return result

    def log(self, old, new, time, author):
        number, resource = next(self._numbers), new or old
        entry = {
            "name": f"{APP}/changelogs/e{number}",
            "resource": resource["name"],
            "action": "Update" if old and new else "Create" if new else "Delete",
            "author": author,
            "createTime": time,
            "sequenceNumber": str(number),
            "originalResource": old,
            "newResource": new,
        }
        self.emulator.put({key: value for key, value in entry.items() if value})
        return f"e{number}"

    def _resources(self):
        parts = (each for kind in _COLLECTIONS for each in self._store.members(f"{APP}/{kind}"))
        return [self.emulator.get(APP), *parts]

    def _put(self, resource, time):
        return self.emulator.put({"createTime": time} | resource | {"updateTime": time, "etag": time})

    def _discard(self, kind):
        for each in list(self._store.members(f"{APP}/{kind}")):
            self._store.discard(each["name"])


def _with_new_ids(value, day):
    if isinstance(value, dict):
        return {key: _with_new_ids(item, day) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_new_ids(item, day) for item in value]
    return f"{value}-{day}" if isinstance(value, str) and value.startswith(f"{APP}/") else value
