package io.cistern.internal.engine;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A linked list whose elements hold their own links, so each element is in one list at most. Adding
 * and removing allocate nothing and call nothing, so no {@code Error} can stop them halfway. Not
 * thread-safe.
 */
final class NodeList<T extends NodeList.Node> implements Iterable<T> {
  /** An element. */
  abstract static class Node {
    private @Nullable NodeList<?> list;
    private @Nullable Node previous;
    private @Nullable Node next;
  }

  private @Nullable Node first;
  private @Nullable Node last;
  private int size;

  int size() {
    return size;
  }

  boolean isEmpty() {
    return size == 0;
  }

  boolean contains(Node node) {
    return node.list == this;
  }

  T first() {
    return cast(first);
  }

  T last() {
    return cast(last);
  }

  void add(T element) {
    Node node = element;
    node.list = this;
    node.previous = last;
    if (last == null) {
      first = node;
    } else {
      last.next = node;
    }
    last = node;
    size++;
  }

  /** Adds an element ahead of the longest run of last elements that it may overtake. */
  void add(T element, Predicate<T> mayOvertake) {
    Node after = null;
    for (Node other = last;
        other != null && mayOvertake.test(cast(other));
        other = other.previous) {
      after = other;
    }
    if (after == null) {
      add(element);
      return;
    }
    Node node = element;
    node.list = this;
    node.previous = after.previous;
    node.next = after;
    if (after.previous == null) {
      first = node;
    } else {
      after.previous.next = node;
    }
    after.previous = node;
    size++;
  }

  /** Tells whether the node was in this list. */
  boolean remove(Node node) {
    if (node.list != this) {
      return false;
    }
    if (node.previous == null) {
      first = node.next;
    } else {
      node.previous.next = node.next;
    }
    if (node.next == null) {
      last = node.previous;
    } else {
      node.next.previous = node.previous;
    }
    node.list = null;
    node.previous = null;
    node.next = null;
    size--;
    return true;
  }

  List<T> copy() {
    List<T> copy = new ArrayList<>(size);
    forEach(copy::add);
    return copy;
  }

  /** The caller may remove the element that the iterator returned last, and no other. */
  @Override
  public Iterator<T> iterator() {
    return new Iterator<>() {
      private @Nullable Node upcoming = first;

      @Override
      public boolean hasNext() {
        return upcoming != null;
      }

      @Override
      public T next() {
        T element = cast(upcoming);
        upcoming = ((Node) element).next;
        return element;
      }
    };
  }

  @SuppressWarnings("unchecked") // Only add() links a node, and it takes a T.
  private T cast(@Nullable Node node) {
    if (node == null) {
      throw new NoSuchElementException();
    }
    return (T) node;
  }
}
