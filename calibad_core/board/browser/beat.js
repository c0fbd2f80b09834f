// Asks for the next frame of a panel that plays. Beats travel as a drag does, so they are quick.

export class Beat {
  count = 0;
  isPlaying = false;

  constructor(/** @type {Channel} */ channel) {
    this.channel = channel;
  }

  /** Call for each frame, with the seconds until the next, or nothing when it stands still. */
  follow(seconds) {
    const { channel } = this;
    if (seconds) this.timer ??= setTimeout(() => this.strike(), 1000 * seconds);
    else {
      this.stop();
      if (this.isPlaying && channel.dragging) channel.post({ kind: "release" });
    }
    this.isPlaying = Boolean(seconds);
  }

  strike() {
    this.timer = undefined;
    if (this.channel.events.length) return; // their answer sets the next beat
    this.channel.post({ kind: "value", name: "beat", value: ++this.count }, { dragging: true });
  }

  stop() {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
