/** Keeps the last bytes of a stream, up to a fixed size. */
export class Tail {
  private readonly ring: Buffer;
  private total = 0;

  constructor(size: number) {
    this.ring = Buffer.allocUnsafe(size);
  }

  push(bytes: Buffer): void {
    for (let from = 0; from < bytes.length; ) {
      const copied = bytes.copy(this.ring, this.total % this.ring.length, from);
      from += copied;
      this.total += copied;
    }
  }

  toString(): string {
    if (this.total <= this.ring.length) return this.ring.toString("utf8", 0, this.total);
    const oldest = this.total % this.ring.length;
    return Buffer.concat([this.ring.subarray(oldest), this.ring.subarray(0, oldest)]).toString();
  }
}
