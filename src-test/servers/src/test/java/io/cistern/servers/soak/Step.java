package io.cistern.servers.soak;

import java.util.Random;

/** What one thread of the soak does again and again. */
interface Step {
  void take(Random dice) throws Exception;
}
