from applyd.v1 import apply_pb2 as _apply_pb2
from applyd.v1 import delete_pb2 as _delete_pb2
from applyd.v1 import extract_pb2 as _extract_pb2
from applyd.v1 import finalize_pb2 as _finalize_pb2
from applyd.v1 import info_pb2 as _info_pb2
from applyd.v1 import patch_pb2 as _patch_pb2
from applyd.v1 import watch_pb2 as _watch_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
