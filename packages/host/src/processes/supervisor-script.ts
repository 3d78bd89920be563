/**
 * The program that looks after one command for a daemon. `supervisor.ts` describes what it reads and writes.
 *
 * It is in Perl, which starts in a twentieth of Node's time. A shell would be as quick, but cannot tell a death by
 * signal 9 from the status 137, nor hold output in memory while the disk is full. It uses no module, since each takes
 * longer to load than all of this, and so the constants are spelled out. They are the same on every kind of Linux.
 */
export const SUPERVISOR_SCRIPT: string = String.raw`
my ($EINTR, $EPIPE, $WNOHANG, $PIPE_BUF) = (4, 32, 1, 4096);
my ($is_overdue, %order, $report, $deputy, $to_deputy, $told);
# Caught and not ignored, because a command would inherit that.
$SIG{$_} = sub {} for qw(CHLD PIPE USR1 XFSZ);

sub take {
  my ($from, $count) = @_;
  my $bytes = '';
  while (length $bytes < $count) {
    my $read = sysread $from, $bytes, $count - length $bytes, length $bytes;
    return if defined $read ? !$read : $! != $EINTR || $is_overdue;
  }
  $bytes;
}

sub put {
  my ($to, undef, $done) = @_;
  while ($done < length $_[1]) {
    my $written = syswrite $to, $_[1], length $_[1], $done;
    return if $is_overdue || !defined $written && $! != $EINTR;
    $done += $written // 0;
  }
  1;
}

sub frame { pack 'N/a*', $_[0] }

open my $null, '+<', '/dev/null' or exit 1;
open my $uptime, '<', '/proc/uptime' or exit 1;

# Perl's own clock can be set back.
sub now {
  sysseek $uptime, 0, 0;
  sysread $uptime, my $text, 64;
  (split ' ', $text)[0];
}

# Gives the pid, or nothing if the program certainly did not start.
sub start {
  my ($which, $in, $out, $err) = @_;
  pipe my $failure, my $fail or return;
  my $pid = fork // return;
  if (!$pid) {
    my ($argv, $env, $folders) = map { [$order{$which . $_} =~ /([^\0]*)\0/g] } qw(_argv _env _folders);
    %ENV = @$env;
    shift @$folders while @$folders && !chdir $folders->[0];
    exec { $argv->[0] } @$argv
      if @$folders && open(STDIN, '<&', $in) && open(STDOUT, '>&', $out) && open(STDERR, '>&', $err);
    put($fail, '!', 0);
    exit 1;
  }
  close $fail;
  return $pid if !take($failure, 1);
  waitpid $pid, 0;
  return;
}

sub start_deputy {
  pipe my $in, $to_deputy or return;
  ($deputy, $told) = (start('deputy', $in, $null, $null), 0);
  undef $to_deputy if !$deputy;
}

sub read_proc {
  open my $file, '<', "/proc/$_[0]" or return '';
  local $/;
  readline($file) // '';
}

# Whether no process is left in this session. It would have a later pid than the command, and may still be forking.
sub is_alone {
  my ($first, $seen) = @_[0, 0];
  while ((my $last = int(read_proc('sys/kernel/ns_last_pid') || 0)) != $seen) {
    return if $last < $seen || $last > $first + 500;
    for my $other ($seen + 1 .. $last) { return if read_proc("$other/stat") =~ /\) \S \d+ \d+ $$ / }
    $seen = $last;
  }
  1;
}

# Sees one order through, and says whether another may follow.
sub supervise {
  my $size = take(\*STDIN, 4) // exit 0;
  my ($names, @values) = unpack '(N/a*)*', take(\*STDIN, unpack 'N', $size) // exit 1;
  %order = map { $_ => shift @values } split ' ', $names;
  $report = frame("n$order{note}");
  my ($note_size, $began) = (length $report, now());

  my (%streams, %ends, $to_command);
  for my $name (split //, $order{streams}) { pipe $streams{$name}, $ends{$name} or exit 1 }
  if ($order{has_stdin}) { pipe $ends{0}, $to_command or exit 1 }
  put(\*STDOUT, frame('s'), 0) or $! == $EPIPE or exit 1;
  my $pid = start('command', $ends{0} // $null, $ends{1}, $ends{2} // $ends{1});
  if (!$pid) {
    put(\*STDOUT, frame('u'), 0);
    exit 1;
  }
  undef %ends;

  my %room = map { $_ => $order{limit} } keys %streams;
  my $deadline = length $order{timeout} ? now() + $order{timeout} : undef;
  my ($fed, $is_cut, $nap, $status, $is_watched) = (0, 0, 0.0005);
  while (%streams || !defined $status) {
    # Decided first, so that the pipes are read once more after a stall.
    my $left = defined $deadline ? $deadline - now() : 1;
    # With no pipe left the end is near, and its signal may come just before the wait begins.
    my $wait = %streams || $nap > 0.1 ? 0.2 : ($nap *= 2);
    $wait = $left < 0 ? 0 : $left + 0.01 if $left < $wait;
    undef $to_command if $fed >= length $order{stdin};
    my ($readable, $writable) = ('', '');
    vec($readable, fileno $_, 1) = 1 for values %streams;
    vec($writable, fileno $_, 1) = 1 for grep defined, $to_command, $to_deputy && $told < length $report ? $to_deputy : ();
    if (select($readable, $writable, undef, $wait) > 0) {
      for my $name (grep vec($readable, fileno $streams{$_}, 1), sort keys %streams) {
        my $read = sysread $streams{$name}, my $chunk, 65536;
        delete $streams{$name} if defined $read && !$read;
        next if !$read;
        ($read, $is_cut) = ($room{$name}, 1) if $read > $room{$name};
        $room{$name} -= $read;
        $report .= frame($name . substr $chunk, 0, $read) if $read;
      }
      # No more than this is sure to fit without a wait.
      if ($to_command && vec $writable, fileno $to_command, 1) {
        $fed += syswrite($to_command, $order{stdin}, $PIPE_BUF, $fed) || length $order{stdin};
      }
      if ($to_deputy && vec $writable, fileno $to_deputy, 1) {
        my $written = syswrite $to_deputy, $report, $PIPE_BUF, $told;
        if ($written) { $told += $written } else { undef $to_deputy }
      }
    }
    if (!defined $status && waitpid($pid, $WNOHANG) > 0) {
      ($status, $deadline) = ($?, now() + $order{linger});
    } elsif ($left < 0) {
      last;
    }
    start_deputy() if !$is_watched && ($is_watched = -e $order{watched_if});
  }
  # After a timeout it is held still, and not reaped, so that the deputy finds its whole tree under its pid.
  kill 'STOP', $pid if !defined $status;
  undef $to_command;
  start('drain', $_, $null, $null) for values %streams;
  undef %streams;
  $report .= frame(join ' ', 'e', $pid, $is_cut, $status // ());

  my $is_confirmed;
  if (defined $status && !$deputy && length($report) - $note_size <= $order{small}) {
    local $SIG{ALRM} = sub { $is_overdue = 1 };
    alarm $order{patience};
    $is_confirmed = put(\*STDOUT, $report, $note_size) && take(\*STDIN, 1);
    alarm 0;
  }
  undef $is_overdue;
  # In a longer time pids may have wrapped around, or someone may be about to kill this one.
  return now() - $began < 1 && is_alone($pid) if $is_confirmed;

  # The deputy's files may be missing for a while, as in an upgrade.
  for my $pause (map 2 ** $_, 0 .. 9) {
    start_deputy() if !$deputy;
    if ($deputy) {
      put($to_deputy, $report, $told) if $to_deputy;
      undef $to_deputy;
      exit 0 if waitpid($deputy, 0) > 0 && $? == 0;
      undef $deputy;
    }
    kill 'KILL', $pid if !defined $status;
    last if !-e $order{wanted_if};
    sleep $pause;
  }
  exit 1;
}

1 while supervise() && put(\*STDOUT, '.', 0);
exit 0;
`;
