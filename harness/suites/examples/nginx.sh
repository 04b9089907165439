#!/usr/bin/env bash
# Usage: nginx.sh ADDRESS PORT WORKERS [DIRECTIVE]
#
# Runs nginx, which takes its port only from a file. It answers with a constant body of 64 bytes, unless a
# directive such as "root /srv/www" says otherwise.
set -euo pipefail
answer=${4:-"return 200 '$(printf '%064d' 0)'"}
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
        $answer;
    }
}
CONF
PATH=$PATH:/usr/sbin nginx -e stderr -p "$folder" -c nginx.conf
