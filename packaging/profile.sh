# At the end, so that Salt's commands keep their names for as long as Salt is installed.
case ":$PATH:" in
  *:/opt/muster/bin:*) ;;
  *) PATH=$PATH:/opt/muster/bin ;;
esac
