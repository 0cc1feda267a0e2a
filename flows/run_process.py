"""One run of the deployment, as the child process of `flows.schedule`."""

import sys
from uuid import UUID

from flows.children import attach_to_parent


def main(run_id: UUID) -> None:
    attach_to_parent()
    from prefect.flow_engine import load_flow_and_flow_run, run_flow

    flow_run, flow = load_flow_and_flow_run(run_id)
    run_flow(flow, flow_run=flow_run, return_type="state")


if __name__ == "__main__":
    main(UUID(sys.argv[1]))
