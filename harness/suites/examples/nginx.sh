#!/usr/bin/env bash
# Usage: nginx.sh ADDRESS PORT WORKERS
#
# Runs nginx with a constant body of 64 bytes. It takes its port only from a file, which this writes.
set -euo pipefail
folder=$(mktemp -d)
trap 'wait; rm -rf "$folder"' EXIT

cat >"$folder/nginx.conf" <<CONF
daemon off;
pid nginx.pid;
worker_processes $3;
events { worker_connections 16384; }
http {
    access_log off;
    keepalive_requests 1000000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server {
        listen $1:$2 backlog=4096;
        return 200 "$(printf '%064d' 0)";
    }
}
CONF
PATH=$PATH:/usr/sbin nginx -e stderr -p "$folder" -c nginx.conf
