# shellcheck shell=bash
# For transcripts that need a real terminal: tmux runs a command in one, and shows its screen.

in_tmux() { tmux -u -f /dev/null -S "$PWD/tmux.socket" "$@"; }

# Starts a command on a screen of 80 by 24. It ends after five minutes at the latest.
open_terminal() {
  rm -f tmux.socket
  SHELL=/bin/sh XDG_STATE_HOME=$PWD/state HOME=$PWD in_tmux new-session -d -x 80 -y 24 \
    "trap : INT; $1; echo \"[status \$?]\"; sleep 600"
  in_tmux run-shell -b -d 300 -C kill-server
}

close_terminal() { in_tmux kill-server; }

type_text() { in_tmux send-keys -l -- "${1/%;/\\;}"; }

# Takes tmux's names of keys: Enter, Tab, Up, C-c.
press() { in_tmux send-keys "$@"; }

paste_text() { printf %b "$1" | in_tmux load-buffer - && in_tmux paste-buffer -p -r; }

# The lines that have been used.
screen() { printf '%s\n' "$(in_tmux capture-pane -p)"; }

# The same, with a margin, so that a transcript does not take its prompts for its own.
look() { screen | sed 's/^/|/'; }

# Waits until the last line on the screen matches a regular expression.
await() {
  for _ in $(seq 600); do
    if screen | tail -1 | grep -qE -- "$1"; then return; fi
    sleep 0.05
  done
  echo "never saw: $1"
  look
  return 1
}

# Finishes the line with some text, and waits for the next prompt.
enter() {
  local before
  type_text "$1"
  before=$(screen)
  press Enter
  for _ in $(seq 600); do
    if [[ $(screen) != "$before" ]] && screen | tail -1 | grep -qE '^(>>>|\.\.\.|\$)$'; then return; fi
    sleep 0.02
  done
  echo "no prompt after: $1"
  return 1
}

# Shows the screen, and clears it.
page() {
  look
  press C-l
  for _ in $(seq 600); do
    if [[ $(screen | wc -l) == 1 ]]; then return; fi
    sleep 0.02
  done
}
