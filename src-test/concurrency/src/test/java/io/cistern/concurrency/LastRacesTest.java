package io.cistern.concurrency;

import java.util.List;

class LastRacesTest extends RaceContract {
  @Override
  List<Class<?>> half(List<Class<?>> races, int middle) {
    return races.subList(middle, races.size());
  }
}
