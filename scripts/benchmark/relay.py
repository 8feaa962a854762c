"""Runs the agent with a capable model that has no API here: a loopback server relays by files.

    python -m scripts.benchmark.relay run QUESTIONS INDEX WORK ROUND    # asks 40 questions
    python -m scripts.benchmark.relay next WORK DESK < replies.jsonl    # the model's side

Each real request of the OpenAI client waits in WORK until its reply is there. The model must have
seen neither the code nor the labels. Rounds 0 and 1 share no question.
"""

import json
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

DESKS = 4  # each model instance serves a quarter of the conversations
PATIENCE = 1500  # seconds


def run(questions_file: Path, index: Path, work: Path, round_number: int) -> None:
    from rag import Library
    from rag.evaluation.questions import read_questions

    questions = read_questions(questions_file)
    random.Random(0).shuffle(questions)
    chosen = [q for q in questions if q.is_answerable][30 * round_number :][:30]
    chosen += [q for q in questions if q.is_unanswerable][10 * round_number :][:10]
    random.Random(1).shuffle(chosen)
    work.mkdir(parents=True)
    os.environ["RAG_TIMEOUT"] = str(PATIENCE)
    server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(work))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def ask(number: int) -> dict[str, Any]:
        question, events = chosen[number], list[Any]()
        url = f"http://127.0.0.1:{server.server_port}/{number}"
        library = Library(index, model="openai:relay", base_url=url)
        try:
            history = [(turn, "") for turn in question.earlier]
            answer = library.ask(question.question, history=history, on_event=events.append)
        finally:
            (work / f"{number}.done").touch()
        return {
            "id": question.id,
            "answerable": question.is_answerable,
            "right_words": question.is_decided_by(answer.citations),
            "right_page": any(question.is_answered_at(c.file, c.page) for c in answer.citations),
            "rejected": [event.detail for event in events if event.kind == "rejected"],
            **answer.to_dict(),
        }

    with ThreadPoolExecutor(len(chosen)) as pool:
        results = list(pool.map(ask, range(len(chosen))))
    work.with_suffix(".json").write_text(json.dumps(results, ensure_ascii=False), encoding="utf-8")
    print("right page:", sum(result["right_page"] for result in results), "of 30")
    print("right words:", sum(result["right_words"] for result in results), "of 30")
    print("first answers sent back:", sum(bool(result["rejected"]) for result in results), "of 40")
    print(
        "unanswerable, with claims:", sum(bool(r["claims"]) for r in results if not r["answerable"])
    )
    print("claims dropped:", sum(len(result["dropped"]) for result in results))


def _handler(work: Path) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            name = f"{int(self.path.split('/')[1])}-{len(json.loads(body)['messages'])}"
            _publish(work / f"{name}.request", body)
            reply, deadline = work / f"{name}.reply", time.monotonic() + PATIENCE
            while not reply.exists() and time.monotonic() < deadline:
                time.sleep(0.5)
            calls = [
                {
                    "id": f"{name}-{number}",
                    "type": "function",
                    "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])},
                }
                for number, call in enumerate(json.loads(reply.read_bytes())["calls"])
            ]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
            data = json.dumps({"choices": [{"index": 0, "message": message}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_: Any) -> None:
            pass

    return Handler


def next_requests(work: Path, desk: int) -> None:
    """Hand in the replies on stdin, then print what is new in this desk's waiting requests."""
    for line in filter(str.strip, sys.stdin):
        _publish(work / f"{json.loads(line)['id']}.reply", line.encode())
    numbers = range(desk, 40, DESKS)

    def waiting() -> list[Path]:
        requests = [path for number in numbers for path in work.glob(f"{number}-*.request")]
        return [path for path in requests if not path.with_suffix(".reply").exists()]

    def unfinished() -> int:
        return sum(not (work / f"{number}.done").exists() for number in numbers)

    deadline = time.monotonic() + 120
    while len(waiting()) < unfinished() and time.monotonic() < deadline:
        time.sleep(1)
    shown, printed = set(), 0
    for path in waiting():
        request = json.loads(path.read_bytes())
        messages = request["messages"]
        turns = [n for n, message in enumerate(messages) if message["role"] == "assistant"]
        fresh = messages[turns[-1] + 1 :] if turns else messages[1:]
        text = "\n".join(f"<{message['role']}>\n{message['content']}" for message in fresh)
        if printed and printed + len(text) > 20_000:
            print("(More requests wait; they come with the next call.)")
            break
        if not turns and messages[0]["content"] not in shown:
            shown.add(messages[0]["content"])
            print(f"<system>\n{messages[0]['content']}\n<tools>\n{json.dumps(request['tools'])}")
        print(f"\n===== request {path.stem} =====\n{text}")
        printed += len(text)
    print(f"\n{unfinished()} conversations are unfinished.")


def _publish(path: Path, data: bytes) -> None:
    staged = path.with_suffix(".staged")
    staged.write_bytes(data)
    staged.replace(path)


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(Path(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]), int(sys.argv[5]))
    else:
        next_requests(Path(sys.argv[2]), int(sys.argv[3]))
