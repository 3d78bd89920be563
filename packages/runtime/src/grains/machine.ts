import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync } from 'node:fs';
import { hostname, machine, type NetworkInterfaceInfo, networkInterfaces, release, type, version } from 'node:os';
import type { Plain } from '@muster/values';

export type Grains = Record<string, Plain | undefined>;

/** What the kernel tells a process directly. */
export interface SystemFacts {
  readonly kernel: string;
  readonly kernelRelease: string;
  readonly kernelVersion: string;
  readonly hostname: string;
  readonly cpuArchitecture: string;
  /** Node's name for the architecture of the installed programs, which may be narrower than the kernel's. */
  readonly programArchitecture: string;
  readonly runningInterfaces: Readonly<Record<string, readonly Pick<NetworkInterfaceInfo, 'address'>[] | undefined>>;
  readonly env: Readonly<Record<string, string | undefined>>;
}

function runningInterfaces(): SystemFacts['runningInterfaces'] {
  try {
    return networkInterfaces();
  } catch {
    // A sandbox may forbid netlink sockets.
    return {};
  }
}

export function systemFacts(): SystemFacts {
  return {
    kernel: type(),
    kernelRelease: release(),
    kernelVersion: version(),
    hostname: hostname(),
    cpuArchitecture: machine(),
    programArchitecture: process.arch,
    runningInterfaces: runningInterfaces(),
    env: process.env,
  };
}

const BLOCK_SIZE = 32 * 1024;
/** A router's tables in /proc run to hundreds of megabytes. */
const READ_LIMIT = 4 * 1024 * 1024;

/** The machine as grains see it. A file that is missing or may not be read counts as empty. */
export class Machine {
  private readonly block = Buffer.allocUnsafeSlow(BLOCK_SIZE);

  constructor(
    readonly facts: SystemFacts = systemFacts(),
    /** Put before every path. */
    private readonly root = '',
  ) {}

  /** The contents of a file, a block at a time. Each block overwrites the one before. */
  *blocks(path: string): Generator<Buffer> {
    let fd: number | undefined;
    try {
      // Looking first is much cheaper than an exception.
      if (!this.has(path)) return;
      fd = openSync(this.root + path, 'r');
      for (let size = readSync(fd, this.block); size > 0; size = readSync(fd, this.block)) {
        yield this.block.subarray(0, size);
      }
    } catch {
      return;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  read(path: string): string {
    const blocks: Buffer[] = [];
    let size = 0;
    for (const block of this.blocks(path)) {
      blocks.push(Buffer.from(block));
      size += block.length;
      if (size >= READ_LIMIT) break;
    }
    return Buffer.concat(blocks).toString().trim();
  }

  /** The words of each line of a file, without comments. */
  table(path: string): string[][] {
    return this.read(path)
      .split('\n')
      .map((line) => line.replace(/[#;].*/, '').trim())
      .filter(Boolean)
      .map((line) => line.split(/\s+/));
  }

  has(path: string): boolean {
    return existsSync(this.root + path);
  }

  list(path: string): string[] {
    try {
      return this.has(path) ? readdirSync(this.root + path) : [];
    } catch {
      return [];
    }
  }

  /** Where a path leads, through any links. */
  resolve(path: string): string | undefined {
    try {
      return this.has(path) ? realpathSync.native(this.root + path).slice(this.root.length) : undefined;
    } catch {
      return undefined;
    }
  }
}
