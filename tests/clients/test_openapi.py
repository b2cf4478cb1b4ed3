"""Drives Chorus through `generated`, the client that openapi-python-client makes from /openapi.json."""

import os
import unittest
import uuid

from generated import AuthenticatedClient, models
from generated.api.rings import rings_create
from generated.api.runs import runs_terminate
from generated.api.tasks import tasks_claim_next, tasks_create, tasks_get


class GeneratedClient(unittest.TestCase):
    def setUp(self) -> None:
        self.client = self.enterContext(AuthenticatedClient(os.environ["CHORUS_URL"], os.environ["CHORUS_API_KEY"]))
        self.ring = f"r{uuid.uuid4()}"
        rings_create.sync(client=self.client, body=models.RingsCreateBody(name=self.ring))

    def claim_next(self) -> models.Claim:
        body = models.TasksClaimNextBody(ring=self.ring, transition_id=str(uuid.uuid4()))
        return tasks_claim_next.sync(client=self.client, body=body).data

    def test_creates_claims_and_completes_a_task(self) -> None:
        task = tasks_create.sync(client=self.client, body=models.TasksCreateBody(title="first", ring=self.ring)).data
        self.assertIs(task.state, models.TaskState.READY)

        claim = self.claim_next()
        self.assertEqual(claim.task.id, task.id)
        self.assertGreater(claim.run.claim_expires_at, claim.run.started_at)

        body = models.RunsTerminateBody.from_dict({"state": "completed", "summary": "Done", "transition_id": task.id})
        run = runs_terminate.sync(claim.run.id, client=self.client, body=body).data.run
        self.assertEqual((run.state, run.summary), (models.RunState.COMPLETED, "Done"))
        self.assertIs(tasks_get.sync(task.id, client=self.client).data.state, models.TaskState.DONE)

    def test_reads_an_empty_claim(self) -> None:
        claim = self.claim_next()
        self.assertEqual((claim.task, claim.run), (None, None))

    def test_reads_a_refusal(self) -> None:
        response = tasks_create.sync_detailed(client=self.client, body=models.TasksCreateBody(title="t", ring="none"))
        self.assertEqual((response.status_code, response.parsed.error.code), (404, models.Code.RING_NOT_FOUND))
