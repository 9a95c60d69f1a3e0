"""A unique-ids node that returns the id of each request's envelope, which is unique in a Maelstrom cluster."""
import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    reply = {"type": request["body"]["type"] + "_ok", "in_reply_to": request["body"]["msg_id"], "id": request["id"]}
    print(json.dumps({"src": request["dest"], "dest": request["src"], "body": reply}), flush=True)
