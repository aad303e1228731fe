package io.cistern.servers.soak;

import io.cistern.servers.Applications;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** Sends the shop's requests, and remembers which were acknowledged. */
final class Customers {
  static final List<String> REQUESTS =
      List.of("order", "auditedOrder", "visit", "push", "pushOnBorrowed");

  /** Each is "request:tenant:number". */
  final Set<String> acknowledged = ConcurrentHashMap.newKeySet();

  final Queue<String> wrongAnswers = new ConcurrentLinkedQueue<>();
  final Map<String, Long> failures = new ConcurrentHashMap<>();
  private final AtomicLong numbers = new AtomicLong();

  void sendAny(Random random) throws Exception {
    String request = REQUESTS.get(random.nextInt(REQUESTS.size()));
    String answer = send(request, Stores.TENANTS.get(random.nextInt(Stores.TENANTS.size())));
    Thread.sleep(answer.equals(Shop.DONE) ? 20 : 200);
  }

  String send(String request, String tenant) throws Exception {
    String id = request + ":" + tenant + ":" + numbers.incrementAndGet();
    String answer = Applications.call("soak", Shop.class, request, tenant, id);
    if (answer.equals(Shop.DONE)) {
      acknowledged.add(id);
    } else if (answer.startsWith(Shop.FAILED)) {
      failures.merge(answer.split("[ :]", -1)[1], 1L, Long::sum);
    } else {
      wrongAnswers.add(id + " " + answer);
    }
    return answer;
  }
}
