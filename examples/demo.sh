#!/bin/sh
# The ProMP paper's experiment on a simulated UR5: demo.sh FOLDER
set -eu
PATH=$(cd "$(dirname "$0")/../build" && pwd):$PATH
mkdir -p "$1"
cd "$1"

step() {
    printf '\n$ %s\n' "$*"
    "$@"
}

step waza collect ur5-reach --episodes 10 --overwrite -o recordings
step waza learn promp recordings --robot ur5 -o learnt.waza
step waza plot learnt.waza recordings -o learnt.png
step waza adapt learnt.waza --via-tool 0.35:-0.5,0.25,0.5 --via-tool 0.7:-0.7,-0.35,0.2 -o adapted.waza
step waza refine adapted.waza --solver pi2 -o refined.waza
step waza run refined.waza --task ur5-reach --video reach.mp4 --rate 125 -o reach.csv
step waza plot refined.waza recordings -o reach.png
printf '\nThe path, the plot and the video are %s, %s and %s\n' "$1/reach.csv" "$1/reach.png" "$1/reach.mp4"
