package io.cistern.ejb.internal;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamException;
import java.io.Serializable;
import java.util.AbstractList;
import java.util.Collection;
import java.util.List;
import java.util.RandomAccess;

/**
 * A list of records that survives RMI-IIOP. The ORBs of GlassFish, Payara and Liberty cannot
 * marshal a record, so the list travels as the bytes of the JDK's own serialization.
 */
final class PortableList<T> extends AbstractList<T> implements RandomAccess, Serializable {
  private static final long serialVersionUID = 1;

  private final transient List<T> elements;

  PortableList(Collection<T> elements) {
    this.elements = List.copyOf(elements);
  }

  @Override
  public T get(int index) {
    return elements.get(index);
  }

  @Override
  public int size() {
    return elements.size();
  }

  private Object writeReplace() throws ObjectStreamException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(elements);
    } catch (IOException e) {
      throw new InvalidObjectException(e.toString());
    }
    return new Packed(bytes.toByteArray());
  }

  private static final class Packed implements Serializable {
    private static final long serialVersionUID = 1;
    private static final ObjectInputFilter RECORDS_ONLY =
        ObjectInputFilter.Config.createFilter(
            "maxdepth=10;io.cistern.ejb.*;io.cistern.mbeans.*;java.lang.*;java.util.*;!*");

    private final byte[] bytes;

    Packed(byte[] bytes) {
      this.bytes = bytes;
    }

    private Object readResolve() throws ObjectStreamException {
      try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
        in.setObjectInputFilter(RECORDS_ONLY);
        return new PortableList<>((List<?>) in.readObject());
      } catch (IOException | ClassNotFoundException e) {
        throw new InvalidObjectException(e.toString());
      }
    }
  }
}
