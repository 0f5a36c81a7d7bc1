# It runs in the agent's folder when the agent has finished. The task is done if it exits 0.
# What it prints on a failure is shown to the worker.
if ! grep -q 'Hello, world' src/greeting.txt; then
    echo "src/greeting.txt still lacks the right greeting"
    exit 1
fi
