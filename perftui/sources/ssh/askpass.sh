#!/bin/sh
# ssh runs this, with the prompt as $1, when it has a question during an unattended login.
[ "$SSH_ASKPASS_PROMPT" = none ] && exit 0
# These answers stay on this machine, and ssh does the right thing without them.
case $1 in "Enter passphrase for "* | *"continue connecting"*) exit 1 ;; esac
# Left without an answer, ssh sends an empty one, which the server counts as a failed login. So end that ssh.
echo "perftui: nobody is there to answer a prompt" >&2
kill "$PPID"
exit 1
