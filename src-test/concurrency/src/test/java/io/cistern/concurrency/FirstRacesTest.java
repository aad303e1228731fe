package io.cistern.concurrency;

import java.util.List;

class FirstRacesTest extends RaceContract {
  @Override
  List<Class<?>> half(List<Class<?>> races, int middle) {
    return races.subList(0, middle);
  }
}
