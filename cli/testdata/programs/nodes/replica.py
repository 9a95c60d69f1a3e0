"""A lin-kv cluster in which n0 serves. By argv[1], the others answer error 11 ("follower") or nothing ("silent")."""
import json
import sys

store = {}


def serve(body):
    key = body["key"]
    if body["type"] != "write" and key not in store:
        return {"type": "error", "code": 20}
    if body["type"] == "read":
        return {"value": store[key]}
    if body["type"] == "cas" and store[key] != body["from"]:
        return {"type": "error", "code": 22}
    store[key] = body.get("to", body.get("value"))
    return {}


for line in sys.stdin:
    request = json.loads(line)
    body = request["body"]
    reply = {"type": body["type"] + "_ok", "in_reply_to": body["msg_id"]}
    if body["type"] == "init":
        pass
    elif request["dest"] == "n0":
        reply.update(serve(body))
    elif sys.argv[1] == "follower":
        reply.update(type="error", code=11)
    else:
        continue
    print(json.dumps({"src": request["dest"], "dest": request["src"], "body": reply}), flush=True)
