# Runs on each node of job $1, in a step of its own. For each line of input it prints one report;
# at the end of its input it exits. It writes no file. probe.py reads what it prints.
trap 'exit 0' TERM
cd /sys/devices/system/cpu 2>/dev/null && awk '
function first(path,  line) { line = ""; getline line <path; close(path); return line }
function lowest(path,  list) { list = first(path); sub(/[,-].*/, "", list); return list }
BEGIN {
    for (i = 1; i < ARGC; i++) {
        split(ARGV[i], part, "/")
        if (part[2] ~ /^node[0-9]+$/) numa[part[1]] = substr(part[2], 5)
        else if (part[2] == "cache" && first(ARGV[i] "/level") == "3") l3[part[1]] = lowest(ARGV[i] "/shared_cpu_list")
        else if (part[2] == "topology") cpus[part[1]]
    }
    for (cpu in cpus)
        print "place", substr(cpu, 4) "," first(cpu "/topology/physical_package_id") "," \
            lowest(cpu "/topology/thread_siblings_list") "," numa[cpu] "," l3[cpu]
}' cpu[0-9]*/topology cpu[0-9]*/node[0-9]* cpu[0-9]*/cache/index[2-9]
cd /
while read -r key value; do
    [ "$key" = Cpus_allowed_list: ] && echo "allowed $value"
    [ "$key" = Uid: ] && uid=${value%%[!0-9]*}
done </proc/self/status
read -r host </proc/sys/kernel/hostname
echo "ready ${host:-$SLURMD_NODENAME} $(getconf CLK_TCK 2>/dev/null || echo 100)"

job=$1
while read -r _; do
    # The job's processes are those of the user that Slurm gave its id. Each comes with its rank variables.
    found=$(awk -v job="$job" -v uid="$uid" '
    BEGIN {
        for (i = 1; i < ARGC; i++) {
            pid = substr(ARGV[i], 7); owner = ""; path = ARGV[i] "/status"
            while (owner == "" && (getline <path) > 0) if ($1 == "Uid:") owner = $2
            close(path)
            if (owner != uid) continue
            mine = ours = 0; facts = ""; path = ARGV[i] "/environ"; RS = "\0"
            while ((getline entry <path) > 0) {
                if (entry == "SLURM_JOB_ID=" job) mine = 1
                else if (entry == "PERFTUI_PROBE=1") ours = 1
                else if (entry ~ /^([A-Z_]*_RANK|PALS_RANKID|SLURM_PROCID|SLURM_STEP_?ID)=[0-9]+$/) facts = facts "," entry
            }
            close(path); RS = "\n"
            if (mine && !ours) print pid facts
        }
    }' /proc/[0-9]* 2>/dev/null) || continue
    set --
    for process in $found; do
        echo "process $process"
        set -- "$@" /proc/"${process%%,*}"/task/[0-9]*
    done
    # One call of awk reads them all: a thread that ends meanwhile can cost this report, but never the next.
    awk '
    function first(path,  line) { line = ""; getline line <path; close(path); return line }
    BEGIN {
        print "time", first("/proc/uptime")
        while ((getline <"/proc/stat") > 0)
            if ($1 ~ /^cpu[0-9]/) printf "cpu %s %.0f %.0f\n", substr($1, 4), $2 + $3 + $4 + $7 + $8, $5 + $6 + $9
        for (i = 1; i < ARGC; i++) {
            split(ARGV[i], part, "/"); allowed = memory = switches = migrations = ""; path = ARGV[i] "/status"
            while ((getline <path) > 0) {
                if ($1 == "Cpus_allowed_list:") allowed = $2
                else if ($1 == "VmRSS:") memory = $2
                else if ($1 == "nonvoluntary_ctxt_switches:") switches = $2
            }
            close(path); path = ARGV[i] "/sched"
            while (migrations == "" && (getline <path) > 0) if ($1 == "se.nr_migrations") migrations = $3
            close(path)
            print "thread", part[3] "|" part[5] "|" allowed "|" memory "|" migrations "|" switches "|" \
                first(ARGV[i] "/schedstat") "|" first(ARGV[i] "/stat")
        }
        print "end"
    }' "$@" 2>/dev/null || echo lost
done
