"""LangSmith's read API, checked against the SDK's types. The deprecated calls are absent."""

from datetime import datetime, timedelta
from itertools import count
from uuid import UUID

from langsmith.schemas import Feedback, FeedbackConfigSchema, TracerSessionResult
from langsmith.types import Run

from .loopback import CONTENT, KEY, Service, ago

EXPERIMENT, DATASET, TENANT = (str(UUID(int=2**100 + n)) for n in range(3))


def checked(model, records):
    for record in records:
        model.model_validate(record)
    return records


def by_offset(records, request):
    offset, limit = int(request.get("offset")), int(request.get("limit"))
    assert limit <= 100
    return records[offset : offset + limit]


class Mock(Service):
    arguments = ("after",)
    credentials = ("x-api-key", KEY)
    key_variable = "LANGSMITH_API_KEY"
    paged_routes = ("POST /api/v2/runs/query",)

    def __init__(self):
        super().__init__()
        self.runs, self.entries, self.configs, self.ids = [], [], {}, count(1)
        self.experiment = {
            "id": EXPERIMENT,
            "name": "after",
            "description": CONTENT,
            "tenant_id": TENANT,
            "reference_dataset_id": DATASET,
            "start_time": ago(hours=2),
        }
        self.routes = {
            "GET /info": lambda request: {"version": "0.18.0"},
            "GET /sessions": self.sessions,
            "POST /api/v2/runs/query": self.query,
            "GET /feedback": self.list_feedback,
            "GET /feedback-configs": self.list_configs,
        }

    def sessions(self, request):
        found = [self.experiment] if request.get("name") == self.experiment["name"] else []
        counted = [{"run_count": len({run["id"] for run in self.runs}), **each} for each in found]
        return checked(TracerSessionResult, counted)

    def query(self, request):
        start = datetime.fromisoformat(request.get("min_start_time", ago(days=1)))
        end = datetime.fromisoformat(request.get("max_start_time", ago()))
        assert end - start <= timedelta(days=401)
        assert request.get("page_size", 100) <= 1000
        assert request.get("project_ids") == [EXPERIMENT]
        assert request.get("is_root") is True
        runs = [
            {field.lower(): run.get(field.lower()) for field in request.get("selects", ["ID"])}
            for run in self.runs
            if start <= datetime.fromisoformat(run["start_time"]) < end
        ]
        items, cursor = self.page(runs, request)
        return {"items": checked(Run, items), "next_cursor": cursor}

    def list_feedback(self, request):
        assert len(request.lists["run"]) <= 100
        entries = [entry for entry in self.entries if entry["run_id"] in request.lists["run"]]
        return checked(Feedback, by_offset(entries, request))

    def list_configs(self, request):
        return checked(FeedbackConfigSchema, by_offset(list(self.configs.values()), request))

    def config(self, key, lower_is_better=False, **config):
        self.configs[key] = {
            "feedback_key": key,
            "feedback_config": {"type": "continuous", **config},
            "tenant_id": TENANT,
            "modified_at": ago(days=1),
            "is_lower_score_better": lower_is_better,
        }

    def run(self, case, **fields):
        number = next(self.ids)
        run = {
            "id": str(UUID(int=number)),
            "reference_example_id": case,
            "start_time": ago(hours=1, seconds=-number),
            "status": "SUCCESS",
            **fields,
        }
        self.runs.append(run)
        return run

    def feedback(self, run, key, score, **fields):
        entry = {
            "id": str(UUID(int=next(self.ids))),
            "run_id": run["id"],
            "trace_id": run["id"],
            "key": key,
            "score": score,
            "comment": CONTENT,
            "correction": CONTENT,
            "feedback_source": {"type": "model", "metadata": {"prompt": CONTENT}},
            "created_at": ago(minutes=30),
            "modified_at": ago(minutes=30),
            **fields,
        }
        self.entries.append(entry)
        return entry

    def case(self, case, *, crashed=False, days_old=0, **scores):
        run = self.run(case, status="ERROR" if crashed else "SUCCESS")
        if days_old:
            run["start_time"] = ago(days=days_old)
            self.experiment["start_time"] = min(self.experiment["start_time"], run["start_time"])
        for key, score in scores.items():
            self.config(key, min=0, max=1)
            self.feedback(run, key, score)
        return run
