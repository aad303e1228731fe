package io.cistern.servers.soak;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Deals faults like cards, so that each comes before any comes again. One thread takes it. */
final class Faults implements Step {
  private final Map<String, Step> faults = new TreeMap<>();
  private final Map<String, Integer> struck = new TreeMap<>();
  private final List<String> deck = new ArrayList<>();

  /** The fault must have ended when it returns. */
  Faults add(String name, Step fault) {
    faults.put(name, fault);
    return this;
  }

  @Override
  public void take(Random dice) throws Exception {
    if (deck.isEmpty()) {
      deck.addAll(faults.keySet());
      Collections.shuffle(deck, dice);
    }
    Thread.sleep(dice.nextInt(1000, 4000));
    String name = deck.remove(0);
    System.out.println(Instant.now() + " " + name);
    faults.get(name).take(dice);
    struck.merge(name, 1, Integer::sum);
  }

  @Override
  public String toString() {
    return struck.toString();
  }
}
