"""Small things to do to a campaign, and to ask of it."""

import os
import re
import time

TABLE = "formula,tg_k\nZr50Cu40Al10,706\nZr60Cu30Al10,670\nZr45Cu45Al10,715\n"


def drop_table(workspace, text=TABLE, name="results.csv"):
    """Put a file in the inbox, old enough to be taken as whole."""
    draft = workspace.folder / name
    draft.write_text(text, encoding="utf-8")
    os.utime(draft, (time.time() - 60,) * 2)
    draft.rename(workspace.inbox / name)


def set_cron(workspace, cron):
    draft = workspace.folder / "draft"
    text = re.sub(r"(?m)^cron = .*$", f'cron = "{cron}"', workspace.settings_text())
    draft.write_text(text, encoding="utf-8")
    draft.replace(workspace.settings_path)


def notices(workspace):
    with workspace.log() as log:
        return [f"{notice.subject}: {notice.message}" for notice in log.notices()]


def count_rounds(workspace):
    with workspace.log() as log:
        return len(log.rounds())


def is_trained_on(workspace, n_results):
    with workspace.log() as log, log.snapshot():
        training = log.last_training()
        return len(log.results()) == n_results and training and training.revision == log.revision()
