"""A correct g-set whose nodes use argv[1] seconds of CPU time before they replicate."""
import json
import sys
import threading
import time

elements, output_lock = set(), threading.Lock()


def send_message(dest, body):
    with output_lock:
        print(json.dumps({"dest": dest, "body": body}), flush=True)


def replicate(peers):
    while time.thread_time() < float(sys.argv[1]):
        pass
    while True:
        for peer in peers:
            send_message(peer, {"type": "merge", "elements": list(elements)})
        time.sleep(0.1)


for line in sys.stdin:
    request = json.loads(line)
    body = request["body"]
    if body["type"] == "merge":
        elements.update(body["elements"])
        continue
    reply = {"type": body["type"] + "_ok", "in_reply_to": body["msg_id"]}
    if body["type"] == "init":
        threading.Thread(target=replicate, args=[set(body["node_ids"]) - {body["node_id"]}], daemon=True).start()
    elif body["type"] == "add":
        elements.add(body["element"])
    else:
        reply["value"] = list(elements)
    send_message(request["src"], reply)
