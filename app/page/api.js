// Calls the service. The key lives as long as the tab, and travels only in a header.

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (secret) => sessionStorage.setItem("key", secret),
  forget: () => sessionStorage.removeItem("key"),
};

export class Problem extends Error {
  constructor({ status, code, detail }) {
    super(detail);
    Object.assign(this, { status, code });
  }
}

// One for each view. Leaving the view ends its requests, so a late answer cannot change the next.
export class Api {
  constructor(signal) {
    this.signal = signal;
  }

  async send(path, { method = "GET", body, headers = {} } = {}) {
    if (key.get()) headers = { ...headers, Authorization: `Bearer ${key.get()}` };
    const answer = await fetch(`v1/${path}`, { method, body, headers, signal: this.signal, cache: "no-store" }).catch(() => {
      throw new Problem({ detail: "The service did not answer. See that it is running, and reload the page." });
    });
    if (answer.ok) return answer;
    const { status } = answer;
    throw new Problem(await answer.json().catch(() => ({ status, detail: `The answer was an error, ${status}.` })));
  }

  async get(path, options) {
    return (await this.send(path, options)).json();
  }

  async blob(path) {
    return (await this.send(path)).blob();
  }

  post(path, fields = {}) {
    return this.get(path, { method: "POST", body: JSON.stringify(fields), headers: { "Content-Type": "application/json" } });
  }

  upload(file, reading = []) {
    const body = new FormData();
    body.append("file", file, `table.${file.name.split(".").pop()}`); // The name itself may be a patient's.
    return this.get(`datasets?${new URLSearchParams(reading)}`, { method: "POST", body });
  }

  async ended(job, onProgress) {
    while (["queued", "running"].includes(job.status)) {
      onProgress?.(job);
      job = await this.get(`jobs/${job.id}`, { headers: { Prefer: "wait=0.5" } });
    }
    return job;
  }
}
