package envspark.packer;

import envspark.packer.lock.Lock;
import envspark.packer.support.Credentials;

/** The lock that a source stands for. */
public final class Resolution {
  /** Free of secrets. */
  public final Lock lock;

  final Credentials credentials;

  /** A few words by which the user knows the source. */
  final String label;

  Resolution(Lock lock, Credentials credentials, String label) {
    this.lock = lock;
    this.credentials = credentials;
    this.label = label;
  }
}
