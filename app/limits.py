"""The stated limits. Input past one of them is refused quickly, by name."""

MB = 2**20
GB = 2**30

REQUEST_BYTES = 8 * MB
UPLOAD_BYTES = 20 * GB
UPLOAD_FILES = 50_000
PREDICT_FILES = 10_000
IMAGE_BYTES = 512 * MB
IMAGE_PIXELS = 120_000_000
# Decoded, so that a small file with many deep bands cannot fill the memory.
DECODED_BYTES = 512 * MB
CLASSES = 1_000
NAME_LENGTH = 200
LIST_LENGTH = 10_000
QUEUE_LENGTH = 1_000
