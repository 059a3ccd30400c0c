"""The container's health check: exits with 0 if the process on LSSFIT_PORT is ready, and prints what it said."""

import http.client
import os
import sys

if __name__ == "__main__":
    connection = http.client.HTTPConnection("127.0.0.1", int(os.environ["LSSFIT_PORT"]))
    connection.request("GET", "/readyz")
    answer = connection.getresponse()
    print(answer.read().decode())
    sys.exit(answer.status != 200)
