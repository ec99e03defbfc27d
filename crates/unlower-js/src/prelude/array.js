// Arrays and iterators. The loops are `for…of`, which also covers an array of unknown length.

import { builtIn, define, derived, hooks, isUnknown, shared } from './base.js';

export const iteratorPrototype = $.object.prototype('Iterator');
iteratorPrototype['@@iterator'] = function () {
  return this;
};
for (const name of ['map', 'filter', 'flatMap']) {
  define(iteratorPrototype, {
    [name](callback) {
      return iteratorOf(/** @type {Value} */ ([...this])[name](callback));
    },
  });
}
for (const name of ['forEach', 'reduce', 'some', 'every', 'find']) {
  define(iteratorPrototype, {
    [name](...values) {
      return /** @type {Value} */ ([...this])[name](...values);
    },
  });
}
define(iteratorPrototype, {
  toArray() {
    return [...this];
  },
  *take(count) {
    let left = count;
    if (left <= 0) return;
    for (const item of this) {
      yield item;
      if (--left <= 0) return;
    }
  },
  *drop(count) {
    let left = count;
    for (const item of this) if (--left < 0) yield item;
  },
});

/** @param {Value} items */
export function iteratorOf(items) {
  let index = 0;
  return {
    __proto__: iteratorPrototype,
    '@@items': items,
    next() {
      delete this['@@items'];
      return index < items.length ? { value: items[index++], done: false } : { value: undefined, done: true };
    },
  };
}

/** @param {number} length */
function sized(length) {
  /** @type {Value[]} */
  const array = [];
  array.length = length;
  return array;
}

/** @param {Callback} callback @param {Value} receiver @returns {Callback} */
const bound = (callback, receiver) => (receiver === undefined ? callback : callback.bind(receiver));

/**
 * An array that takes the results for a source. If the length is known, it stays so even when the items do not.
 * @param {Value} source
 * @param {Callback} callback
 * @param {Value} [receiver]
 */
function mapped(source, callback, receiver) {
  const { length } = source;
  if (isUnknown(length)) {
    const results = [];
    for (const item of source) results.push(callback.call(receiver, item, derived(length), source));
    return results;
  }
  const results = sized(length),
    call = bound(callback, receiver);
  for (let index = 0; index < length; index++) results[index] = call(source[index], index, source);
  return results;
}

/** @param {Value} source */
export function toArray(source) {
  if (isUnknown(source) || source['@@iterator']) return [...source];
  const items = sized(source.length ?? 0);
  for (const key of $.object.keys(source)) if (key !== 'length') /** @type {Value} */ (items)[key] = source[key];
  return items;
}

/** @param {Value[]} into @param {Value} items @param {number} depth */
function flatten(into, items, depth) {
  for (const item of items) {
    if (depth < 1 || isUnknown(item) || !$.object.isArray(item)) into.push(item);
    else if (depth === 1 && !isUnknown(item.length)) $.array.push.apply(into, item);
    else flatten(into, item, depth - 1);
  }
  return into;
}

/** @param {Value[]} items @param {Callback} compare @returns {Value[]} */
function mergeSort(items, compare) {
  if (items.length < 2) return items;
  const half = items.length >> 1,
    left = mergeSort(items.slice(0, half), compare),
    right = mergeSort(items.slice(half), compare);
  const merged = [];
  let from = 0;
  for (const item of left) {
    while (from < right.length) {
      const order = compare(item, right[from]);
      if (isUnknown(order)) throw order;
      if (!(order > 0)) break;
      merged.push(right[from++]);
    }
    merged.push(item);
  }
  return merged.concat(right.slice(from));
}

/** @param {Value} source @param {Callback} compare */
export function sorted(source, compare) {
  const items = [...source];
  if (isUnknown(items.length)) return items;
  try {
    return mergeSort(items, compare);
  } catch (order) {
    if (!isUnknown(order)) throw order;
    return items.map(() => items[/** @type {number} */ (order)]);
  }
}

/** @param {Value} a @param {Value} b */
const byText = (a, b) => (isUnknown(a) || isUnknown(b) ? a - b : `${a}` > `${b}`);

/**
 * What typed arrays have too.
 * @type {Readers}
 */
export const readers = {
  '@@iterator'() {
    return iteratorOf(this);
  },
  values() {
    return iteratorOf(this);
  },
  keys() {
    return iteratorOf(mapped(this, (_, index) => index));
  },
  entries() {
    return iteratorOf(mapped(this, (item, index) => [index, item]));
  },
  at(index) {
    return this[index < 0 ? this.length + index : index];
  },
  join: $.array.join,
  toString() {
    return this.join();
  },
  forEach(callback, receiver) {
    const call = bound(callback, receiver);
    let index = 0;
    for (const item of iterable(this)) call(item, index++, this);
  },
  reduce(callback, ...first) {
    let [total] = first,
      index = 0;
    for (const item of this) {
      total = first.length === 0 && index === 0 ? item : callback(total, item, index, this);
      index++;
    }
    return total;
  },
  reduceRight(callback, ...first) {
    return [...this]
      .reverse()
      .reduce(
        (total, item, index) => callback(total, item, this.length - 1 - index, this),
        .../** @type {[]} */ (first),
      );
  },
  findIndex(test, receiver) {
    const call = bound(test, receiver);
    let index = 0;
    for (const item of this) {
      const outcome = call(item, index, this);
      if (isUnknown(outcome) && index > 8) return derived(outcome);
      if (outcome) return index;
      index++;
    }
    return -1;
  },
  find(test, receiver) {
    return this[this.findIndex(test, receiver)];
  },
  findLastIndex(test, receiver) {
    const call = bound(test, receiver),
      found = [...this].reverse().findIndex((item, index) => call(item, this.length - 1 - index, this));
    return found < 0 ? -1 : this.length - 1 - found;
  },
  findLast(test, receiver) {
    return this[this.findLastIndex(test, receiver)];
  },
  some(test, receiver) {
    return this.findIndex(test, receiver) !== -1;
  },
  every(test, receiver) {
    const call = bound(test, receiver);
    return this.findIndex((item, index) => !call(item, index, this)) === -1;
  },
  indexOf(wanted, from = 0) {
    const first = from < 0 ? this.length + from : from;
    return readers.findIndex.call(this, (item, index) => index >= first && item === wanted);
  },
  lastIndexOf(wanted, from) {
    if (from === undefined) return this.findLastIndex(item => item === wanted);
    const last = from < 0 ? this.length + from : from;
    return this.findLastIndex((item, index) => index <= last && item === wanted);
  },
  includes(wanted, from) {
    if (!isUnknown(wanted) && Number.isNaN(wanted)) return this.slice(from).some(Number.isNaN);
    return this.indexOf(wanted, from) !== -1;
  },
};

/** @param {Value} source */
const iterable = source => (source['@@iterator'] ? source : toArray(source));

builtIn(
  'Array',
  /** @returns {Value[]} */
  function (...items) {
    const array = items.length === 1 && (isUnknown(items[0]) || typeof items[0] === 'number') ? sized(items[0]) : items;
    return new.target && new.target !== Array ? $.object.setPrototypeOf(array, new.target.prototype) : array;
  },
  {
    isArray: $.object.isArray,
    of: (...items) => items,
    async fromAsync(source, callback = /** @type {Visitor} */ (item => item)) {
      /** @type {Value[]} */
      const items = [];
      for await (const item of source['@@asyncIterator'] ? source : iterable(source))
        items.push(await callback(item, items.length));
      return items;
    },
    from: (source, callback, receiver) => (callback ? mapped(toArray(source), callback, receiver) : toArray(source)),
  },
  {
    ...readers,
    ...$.array,
    map(callback, receiver) {
      return mapped(this, callback, receiver);
    },
    filter(test, receiver) {
      /** @type {Value[]} */
      const kept = [];
      readers.forEach.call(this, (item, index) => test.call(receiver, item, index, this) && kept.push(item));
      return kept;
    },
    flat(depth = 1) {
      return flatten([], this, depth);
    },
    flatMap(callback, receiver) {
      return flatten([], mapped(this, callback, receiver), 1);
    },
    concat(...others) {
      let all = [...this];
      for (const other of others)
        all = isUnknown(other) || $.object.isArray(other) ? [...all, ...other] : [...all, other];
      return all;
    },
    pop() {
      return this.splice(-1, 1)[0];
    },
    shift() {
      return this.splice(0, 1)[0];
    },
    unshift(...items) {
      this.splice(0, 0, ...items);
      return this.length;
    },
    sort(compare = byText) {
      if (!isUnknown(this.length)) this.splice(0, this.length, ...sorted(this, compare));
      return this;
    },
    toSorted(compare = byText) {
      return sorted(this, compare);
    },
    toSpliced(...values) {
      const copy = /** @type {Value} */ ([...this]);
      copy.splice(...values);
      return copy;
    },
    copyWithin(index, start, end) {
      const first = this.slice(0, index).length;
      for (const [offset, item] of this.slice(start, end)
        .slice(0, this.length - first)
        .entries())
        this[first + offset] = item;
      return this;
    },
    toReversed() {
      return [...this].reverse();
    },
    with(index, item) {
      return Object.assign([...this], { [index < 0 ? this.length + index : index]: item });
    },
  },
);
Array.prototype['@@iterator'] = readers['@@iterator'];

shared.Iterator = { prototype: iteratorPrototype, from: source => iteratorOf([...source]) };
hooks.toArray = toArray;
hooks.append = (array, items) => {
  for (const item of items) array.push(item);
};
