# shellcheck shell=bash
# Bash completion for ibfabtop. The options come from --help-all, so they are always the program's own.

_ibfabtop() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices device
    # Bash makes three words of --demo=name.
    if [ "$word" = = ]; then
        word=
    elif [ "$option" = = ]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    elif [ "$option" = --demo ]; then
        option=
    fi

    case $option in
    --demo) choices="cluster week interference one-job gpu storage xdr back-to-back fat-tree silent
        limited secured jammed full churn" ;;
    --format) choices="text json csv prometheus cables html" ;;
    --metrics) choices="full lean" ;;
    --health) choices="off links cables" ;;
    --expect-width) choices="1X 2X 4X 8X 12X" ;;
    --expect-speed) choices="SDR DDR QDR FDR10 FDR EDR HDR NDR XDR 40 56 100 200 400 800" ;;
    -C | --Ca)
        choices=all
        for device in /sys/class/infiniband/*; do
            [ ! -e "$device" ] || choices+=" ${device##*/}"
        done
        ;;
    --) choices=$(compgen -c -- "$word") ;;
    *) [[ $word != -* ]] || choices=$("${COMP_WORDS[0]}" --help-all | grep -oE -- '--[A-Za-z][A-Za-z_-]+' | sort -u) ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ibfabtop ibfabtop
