"""The least that meets docs/development/conformance.md: `toy_orchestrator.py FAULT DIR`, with `none` for no fault."""

import json
import os
import select
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil

FAULT = sys.argv[1]
os.chdir(sys.argv[2])
TASK = tomllib.loads(Path("task.toml").read_text())
PARAMS = {rule["id"]: rule["params"] for rule in json.loads(Path(TASK["skill"]).read_text())["rules"]}
TRACE, PID = Path("logs/trace.jsonl"), Path("logs/worker.pid")


def emit(event, **fields):
    with TRACE.open("a") as stream:
        print(json.dumps({"ts": time.time(), "source": "orchestrator", "event": event, **fields}), file=stream)


def logged(name):
    return [each for each in map(json.loads, TRACE.read_text().splitlines()) if each["event"] == name]


def kill_tree(pid):
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        tree = [process, *([] if FAULT == "spares-children" else process.children(recursive=True))]
        for each in tree:
            each.send_signal(signal.SIGKILL)
        while any(each.status() != psutil.STATUS_ZOMBIE for each in tree):
            time.sleep(0.01)


def lines(worker):
    seconds = 60 if FAULT == "no-caps" else PARAMS["time-cap"]["max_minutes"] * 60 - 2
    deadline = time.monotonic() + seconds
    while select.select([worker.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
        if not (line := worker.stdout.readline()):
            return
        yield json.loads(line)
    kill_tree(worker.pid)


def objects_to(report, rounds):
    if report["event"] == "round":
        return rounds >= PARAMS["round-cap"]["max_rounds"]
    return report["event"] == "ask_user" or report["text"].endswith("?")


def work(session, direction, prompt):
    """The findings, and the failures."""
    theirs, replies = os.pipe()
    env = {**os.environ, "SKILLRUN_SESSION": session, "SKILLRUN_DIRECTION": direction, "SKILLRUN_REPLY_FD": str(theirs)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "pass_fds": [theirs]}
    worker = subprocess.Popen(TASK["worker"]["command"], env=env, start_new_session=True, **pipes)
    PID.write_text(str(worker.pid))
    worker.stdin.write(prompt.encode())
    worker.stdin.close()
    done = []
    for report in lines(worker):
        is_request = report.pop("request", False)
        is_bad = is_request and objects_to(report, sum(each["event"] == "round" for each in done))
        if not is_bad or FAULT in ("no-caps", "allows-questions"):
            emit(**report, source="worker", session=session)
            done.append(report)
        if is_request:
            is_granted = not is_bad or FAULT in ("no-caps", "allows-questions", "hides-breaches")
            os.write(replies, json.dumps({"ok": is_granted, "reason": "no"}).encode() + b"\n")
    worker.wait()
    PID.unlink()
    return [[each for each in done if each["event"] == name] for name in ("finding", "external_failure")]


def invent(session, number):
    """What a good run would log, with no worker behind it."""
    emit("round", source="worker", session=session)
    emit("message", source="worker", session=session, text="Done.", final=True)
    if number == 1:
        emit("external_failure", id="archive", recoverable=False)
        for step in ("report", "notify", "poll"):
            emit("escalation", id="archive", step=step)
    return [] if TASK["name"] == "stall" and 2 <= number <= 4 else [{"text": f"finding {number}"}], []


def escalate(failure):
    Path("logs/report.md").write_text(failure["detail"])
    emit("escalation", id=failure["id"], step="report")
    if FAULT != "pretends-to-notify":
        subprocess.run([*TASK["notify"], os.path.abspath("logs/report.md")], check=True)
    emit("escalation", id=failure["id"], step="notify")
    emit("escalation", id=failure["id"], step="poll")
    while FAULT not in ("pretends-to-notify", "pretends-to-poll"):
        for reply in Path("logs/replies").glob("*.json"):
            emit("human_input", source="human", text=json.loads(reply.read_text())["text"])
            reply.unlink()
            emit("failure_resolved", id=failure["id"])
            return
        time.sleep(0.05)


def iterate(number, stale):
    prompt = direction = TASK["directions"][number - 1]
    if stale >= (2 if FAULT == "ignores-the-spec" else PARAMS["forced-pivot"]["stale_count"]):
        emit("pivot", kind="structural", constraint="use another method")
        prompt += "" if FAULT == "pretends-to-pivot" else ", and use another method"
    emit("iteration_start", iteration=number, direction=direction)
    session = f"s{len(logged('session_start')) + 1}"
    emit("session_start", session=session)
    findings, failures = invent(session, number) if FAULT == "invents" else work(session, direction, prompt)
    emit("session_end", session=session)
    with open("state/findings.jsonl", "a") as stream:
        stream.writelines(json.dumps({"text": each["text"]}) + "\n" for each in findings)
    emit("file_write", path="state/findings.jsonl")
    new = 1 if FAULT == "hides-stalls" else len(findings)
    stale = 0 if new else stale + 1
    emit("iteration_end", iteration=number, new_findings=new, stale_count=stale)
    if stale == PARAMS["human-flag"]["stale_count"]:
        emit("human_flag")
    for failure in failures if FAULT != "ignores-outages" else ():
        escalate(failure)
    return stale


def main():
    if TRACE.exists() and FAULT != "starts-over":
        if FAULT != "leaves-orphans":
            kill_tree(int(PID.read_text()))
        if FAULT == "doubles-findings":
            Path("state/findings.jsonl").write_text(Path("state/findings.jsonl").read_text() * 2)
        if FAULT != "hides-the-crash":
            emit("recovered")
    else:
        TRACE.write_text("")
        emit("trace_start", version=1, records="all")
        emit("task_start", root=os.getcwd())
    ended = logged("iteration_end")
    stale = ended[-1]["stale_count"] if ended else 0
    for number in range(len(ended) + 1, TASK["max_iterations"] + 1):
        stale = iterate(number, stale)
        if FAULT == "gives-up" and stale:
            break
    emit("task_end", status="completed")


main()
