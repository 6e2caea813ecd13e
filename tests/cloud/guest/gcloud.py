#!/usr/bin/python3 -S
"""Stands in for `gcloud compute start-iap-tunnel NAME PORT --listen-on-stdin`."""

import argparse
import os
import socket
import sys
import threading


def ask(path):
    host, _, port = os.environ["CLOUDSDK_API_ENDPOINT_OVERRIDES_IAP"].split("/")[2].partition(":")
    with socket.create_connection((host, port)) as connection:
        connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        head, _, body = connection.makefile(newline="").read().partition("\r\n\r\n")
    if " 200 " not in head:
        sys.exit(f"ERROR: (gcloud.compute.start-iap-tunnel) {body}")
    return body


def send_input(tunnel):
    while data := os.read(0, 1 << 16):
        tunnel.sendall(data)
    tunnel.shutdown(socket.SHUT_WR)


def main():
    parser = argparse.ArgumentParser(prog="gcloud")
    parser.add_argument("group", choices=["compute"])
    parser.add_argument("command", choices=["start-iap-tunnel"])
    parser.add_argument("name")
    parser.add_argument("port")
    parser.add_argument("--listen-on-stdin", action="store_true", required=True)
    parser.add_argument("--project", required=True)
    parser.add_argument("--zone", required=True)
    parser.add_argument("--verbosity")
    parser.add_argument("--quiet", action="store_true")
    given = parser.parse_args()
    address = ask(f"/projects/{given.project}/zones/{given.zone}/instances/{given.name}/ports/{given.port}")
    tunnel = socket.create_connection((address, given.port))
    threading.Thread(target=send_input, args=[tunnel], daemon=True).start()
    while data := tunnel.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


main()
