#!/bin/sh
echo "$SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID $(hostname)" >>/results/jobs.log
