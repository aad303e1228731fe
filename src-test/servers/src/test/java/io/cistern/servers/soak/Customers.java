package io.cistern.servers.soak;

import io.cistern.servers.Applications;
import io.cistern.servers.soak.app.Handles;
import io.cistern.servers.soak.app.Requests;
import io.cistern.servers.soak.app.Shop;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;

/** Sends the application's requests, and remembers which were acknowledged. */
final class Customers {
  record Request(Class<?> bean, String name, List<String> tenants) {}

  private static final List<Request> MIX =
      List.of(
          new Request(Shop.class, "order", Stores.TENANTS),
          new Request(Shop.class, "auditedOrder", Stores.TENANTS),
          new Request(Shop.class, "visit", Stores.TENANTS),
          new Request(Shop.class, "push", Stores.TENANTS),
          new Request(Shop.class, "pushOnBorrowed", Stores.TENANTS),
          new Request(Handles.class, "runBatch", Stores.TENANTS));
  private static final Request NEW_ROUTINE =
      new Request(Shop.class, "callNewRoutine", Stores.TENANTS);
  private static final Request BROWSE =
      new Request(Handles.class, "browse", Stores.TENANTS.subList(0, 2));
  private static final Request RESTOCK = new Request(Shop.class, "restock", List.of(Stores.STOCK));

  /** Each is "request:tenant:number". */
  final Set<String> acknowledged = ConcurrentHashMap.newKeySet();

  final Queue<String> wrongAnswers = new ConcurrentLinkedQueue<>();
  final Map<String, Long> successes = new ConcurrentSkipListMap<>();

  /** By the kind of exception. */
  final Map<String, Long> failures = new ConcurrentSkipListMap<>();

  final Map<String, String> firstFailures = new ConcurrentHashMap<>();
  private final AtomicLong numbers = new AtomicLong();

  /** More browse than the multiplexed pool has connections, and more restock than a fair share. */
  List<Step> all() {
    List<Step> all = new ArrayList<>();
    all.addAll(Collections.nCopies(8, dice -> send(any(MIX, dice), dice, 20)));
    all.addAll(Collections.nCopies(Stores.CAP + 1, dice -> send(BROWSE, dice, 10)));
    all.addAll(Collections.nCopies(5, dice -> send(RESTOCK, dice, 0)));
    all.add(dice -> send(NEW_ROUTINE, dice, 3000));
    return all;
  }

  void awaitService() {
    List<Request> requests = new ArrayList<>(MIX);
    requests.addAll(List.of(NEW_ROUTINE, BROWSE, RESTOCK));
    for (Request request : requests) {
      for (String tenant : request.tenants()) {
        Soak.soon(request.name() + " of " + tenant)
            .until(() -> write(request, tenant), Requests.DONE::equals);
      }
    }
  }

  private void send(Request request, Random dice, int pauseMillis) throws Exception {
    String answer = write(request, any(request.tenants(), dice));
    Thread.sleep(pauseMillis + (answer.equals(Requests.DONE) ? 0 : 200));
  }

  private String write(Request request, String tenant) throws Exception {
    String id = newId(request.name(), tenant);
    String answer = call(request.bean(), request.name(), tenant, id);
    if (answer.equals(Requests.DONE)) {
      acknowledged.add(id);
    }
    return answer;
  }

  String newId(String request, String tenant) {
    return request + ":" + tenant + ":" + numbers.incrementAndGet();
  }

  /** Sends a request and counts its outcome. */
  String call(Class<?> bean, String request, String tenant, String id) throws Exception {
    String answer = Applications.call("soak", bean, request, tenant, id);
    if (answer.startsWith(Requests.DONE)) {
      successes.merge(request, 1L, Long::sum);
    } else if (answer.startsWith(Requests.FAILED)) {
      String kind = answer.split(" ", -1)[1];
      failures.merge(kind, 1L, Long::sum);
      firstFailures.putIfAbsent(kind, id + " " + answer);
    } else {
      wrongAnswers.add(Instant.now() + " " + id + " " + answer);
    }
    return answer;
  }

  private static <T> T any(List<T> choices, Random dice) {
    return choices.get(dice.nextInt(choices.size()));
  }
}
