import time


def eventually(condition):
    deadline = time.monotonic() + 180  # Only a guard against hanging. The first start compiles the kernels.
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result
