web: exprism serve --host 0.0.0.0 --port $PORT --no-browser
