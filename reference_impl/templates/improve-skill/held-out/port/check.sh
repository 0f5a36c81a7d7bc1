grep -q 'port = 9000' src/server.ini
