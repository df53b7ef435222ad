import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const binary = process.env.PINION_BINARY ?? resolve(import.meta.dirname, "../../target/debug/pinion");

interface Ready {
  url: string;
  link: string;
  token: string | null;
}

/** The real binary, serving on loopback from a folder of its own. */
export class Server {
  private constructor(
    private readonly child: ChildProcess,
    private readonly folder: string,
    readonly ready: Ready,
  ) {}

  static async start(flags: string[] = [], variables: Record<string, string> = {}): Promise<Server> {
    const folder = mkdtempSync(join(tmpdir(), "pinion-test-"));
    const child = spawn(binary, ["serve", "--json", "--listen", "127.0.0.1:0", ...flags], {
      cwd: folder,
      env: { HOME: folder, TMPDIR: folder, ...variables },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [said] = await once(child.stdout, "data");
    return new Server(child, folder, JSON.parse(String(said)));
  }

  async stop(): Promise<void> {
    this.child.kill("SIGKILL");
    await once(this.child, "exit");
    rmSync(this.folder, { recursive: true });
  }

  /** Runs a command, such as `env list`, and answers what it printed. */
  pinion(command: string, token = this.ready.token ?? ""): string {
    const env = { HOME: this.folder, PINION_URL: this.ready.url, PINION_TOKEN: token };
    return execFileSync(binary, command.split(" "), { cwd: this.folder, env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  write(path: string, content: string): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  /** The artifacts whose pin in production is not staging's. */
  lagging(): string[] {
    const pins = (name: string) => JSON.parse(this.pinion(`env show ${name} --json`)).pins;
    const [staging, production] = [pins("staging"), pins("production")];
    return Object.keys(staging).filter((name) => staging[name].digest !== production[name]?.digest);
  }
}
