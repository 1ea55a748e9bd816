# shellcheck shell=sh
# Starts the JVM, for both ./headroom and the package's bin/headroom.

# own NAME [VALUE] sets a variable for this JVM alone, or hides it. "headroom exec" gives its command the caller's value.
own() {
    eval "export _HEADROOM_WAS_$1=\"\${$1+=\$$1}\""
    if [ $# = 2 ]; then export "$1=$2"; else unset "$1"; fi
}

# launch JAVA VERSION CLASSPATH NATIVES ARGUMENT... replaces the shell, so the caller's pid is the one that takes signals.
launch() {
    java=$1 version=$2 classpath=$3 natives=$4
    shift 4

    # A small heap that grows on demand, with the collector that needs the least memory and no threads. Its
    # young part is small, which keeps each pause short.
    flags='-XX:+UseSerialGC -Xms18m -Xmn2m -XX:MaxRAMPercentage=50 -XX:MaxTenuringThreshold=1 -XX:-UsePerfData'
    flags="$flags -XX:MinHeapFreeRatio=25 -XX:MarkSweepDeadRatio=0"
    # The JVM refuses two collectors, so a choice in HEADROOM_JAVA_OPTS has to undo that one.
    case ${HEADROOM_JAVA_OPTS:-} in
        *-XX:+Use*GC*) flags="$flags -XX:-UseSerialGC" ;;
    esac
    # The first-tier compiler's code, which only gathers profiles, would take 10 MB.
    # Without it the interpreter runs until the second tier has a method, so that is asked for early.
    flags="$flags -XX:-TieredCompilation -XX:CompileThreshold=250 -XX:CICompilerCount=1"
    # Most of the time goes to the kernel, so deep inlining gains little, and it triples the compiler's time and memory.
    flags="$flags -XX:MaxInlineLevel=9 -XX:FreqInlineSize=60 -XX:InlineSmallCode=600 -XX:LoopOptsCount=5"
    # Unmoved, the JDK's class archive is paged in as needed, and not copied whole.
    flags="$flags -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0"
    flags="$flags -Dio.netty.leakDetection.level=disabled -Dfile.encoding=UTF-8"
    # Unless the JVM listens for them already, jcmd and jstack ask it to with SIGQUIT, which stops Headroom.
    flags="$flags -XX:+StartAttachListener"
    if [ "$version" -ge 24 ]; then
        # Netty's native transports and its fast buffer access, without the warnings about them.
        flags="$flags --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow"
    fi
    # glibc would keep an arena of freed memory for each thread.
    own MALLOC_ARENA_MAX "${MALLOC_ARENA_MAX:-1}"
    # The compiler works in blocks of 32 kB. Mapped one by one, they go back to the system when it has done.
    own MALLOC_MMAP_THRESHOLD_ "${MALLOC_MMAP_THRESHOLD_:-32000}"
    # The JVM suspends threads with SIGUSR2 unless it is given another signal: a real-time one, or on macOS SIGINFO.
    if [ -d /System/Library ]; then own _JAVA_SR_SIGNUM 29; else own _JAVA_SR_SIGNUM 39; fi
    # In the C locale the JVM would turn all but ASCII in arguments and file names into question marks.
    own LC_ALL C.UTF-8

    # A JVM cannot handle a signal that it inherits as ignored, as from nohup or a script's "&", or as blocked.
    signals=INT,QUIT,HUP
    case ${1:-} in
        demo | doctor) signals=INT ;;
        exec)
            # These are meant for the application.
            own JAVA_TOOL_OPTIONS
            own JDK_JAVA_OPTIONS
            own _JAVA_OPTIONS
            ;;
    esac
    restore="env --default-signal=$signals"
    $restore >/dev/null 2>&1 || restore=

    # The package has its native libraries unpacked, and so needs no directory to write them to.
    set -- -cp "$classpath" dev.headroom.cli.Main "$@"
    classes=${classpath%/*}/classes.jsa
    [ ! -r "$classes" ] || set -- "-XX:SharedArchiveFile=$classes" '-Xlog:cds*=off' "$@"
    [ -z "$natives" ] || set -- "-Djava.library.path=$natives" "-Djna.boot.library.path=$natives" -Djna.nounpack=true "$@"

    set -f
    # shellcheck disable=SC2086
    exec $restore "$java" $flags ${HEADROOM_JAVA_OPTS:-} "$@"
}
